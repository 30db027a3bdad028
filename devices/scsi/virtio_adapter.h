#pragma once

#include "devices/scsi/unit.h"
#include "devices/virtio/function.h"
#include "emu/base/clock.h"

namespace glassbox::devices::scsi {

// Virtio 1.1, 5.6: a SCSI host. Requests stay in their queues until their time is up, so none is ever half
// done. No unit comes or goes, so it has no events.
class VirtioAdapter final : public virtio::Function, public Bus {
public:
    static constexpr std::chrono::microseconds kAccessTime{10};
    static constexpr u32 kMostRequestQueues = 32;

    VirtioAdapter(emu::Bus& bus, emu::Clock& clock, u32 requestQueues);

    Bytes configuration() const override;
    void configure(u64 offset, u8 value) override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum class Response : u8 { Ok, Overrun, BadTarget = 3, Failure = 9, Rejected = 11, IncorrectLun };

    void restart() override;
    void onNotify(unsigned index) override;
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const virtio::Chain& chain) override;

    void finishAccess();
    Unit* unitAt(std::span<const u8> address, Unit::Place& place) const;
    u32 serveControl(const virtio::Chain& chain);
    Response manageTasks(u32 function, std::span<const u8> address);
    u32 serveCommand(const virtio::Chain& chain);
    u64 moveData(Unit& unit, const virtio::Buffers& buffers, u64 start);

    emu::Clock& clock_;
    const u32 requestQueues_;
    emu::Timer access_;
    u32 senseBytes_ = 0, packetBytes_ = 0;  // The driver may change the size of these two fields.
    // These last for one access.
    u64 bytesMoved_ = 0;
    std::vector<u8> scratch_;
};

}  // namespace glassbox::devices::scsi
