#pragma once

#include "devices/virtio/function.h"
#include "emu/io/network.h"

namespace glassbox::devices::virtio {

// 5.1: an Ethernet card with no offloads and no filter. Frames wait in the channel until it has buffers.
class Network final : public Function {
public:
    // With no link it has no cable.
    Network(emu::Bus& bus, emu::InputQueue& inputs, std::optional<emu::NetworkLink> link,
            emu::MacAddress address, u16 mtu = 0);

    Bytes configuration() const override;
    void configure(u64 offset, u8 value) override;
    void visitState(emu::StateVisitor& v) override;

private:
    void restart() override;
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;

    u64 headerBytes() const;
    u32 receive(const Buffers& into);
    void transmit(const Buffers& from);

    emu::InputQueue& inputs_;
    const std::optional<emu::NetworkLink> link_;
    const u16 mtu_;  // What the driver is advised to use, unless it is zero.
    const emu::MacAddress builtInAddress_;
    emu::MacAddress address_;
};

}  // namespace glassbox::devices::virtio
