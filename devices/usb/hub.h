#pragma once

#include "devices/usb/device.h"

namespace glassbox::devices::usb {

// A hub of full speed (USB 2.0, chapter 11), whose ports always have power.
class Hub final : public Device, public PortOwner {
public:
    static constexpr unsigned kPortCount = 8;

    explicit Hub(std::string serial);

    std::span<Port> ports() override { return ports_; }
    Device* find(u8 address) override;
    Device* behind(unsigned port) override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Status {
        u16 now, changes;
    };

    Reply serveClass(const Request& request, std::span<const u8> data) override;
    Result move(u8 endpointAddress, std::span<u8> data) override;
    void restart() override;
    std::string remarks() const override;
    bool setFeature(unsigned index, u16 feature);
    bool clearFeature(unsigned index, u16 feature);

    std::array<Port, kPortCount> ports_;
    std::array<Status, kPortCount> status_{};
};

}  // namespace glassbox::devices::usb
