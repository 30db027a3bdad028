#pragma once

// Offsets and layouts are those of VIRTIO 1.1, 2.6 and 4.2.

#include "devices/virtio/transport.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

// A driver of one queue of four entries, over virtio-mmio.
struct VirtioBench : BusBench {
    using Layout = devices::virtio::Transport::Layout;

    static constexpr u64 kQueueSize = 0x38, kNotify = 0x50, kInterrupts = 0x60, kAcknowledge = 0x64,
                         kStatus = 0x70;
    static constexpr u64 kConfiguration = 0x100;
    static constexpr u64 kDescriptors = 0x4000, kAvailable = 0x4040, kUsed = 0x5000, kRequest = 0x8000,
                         kReply = 0x2'0000;
    static constexpr u16 kNext = 1, kWritable = 2, kIndirect = 4;
    static constexpr u32 kRunning = 0x0f, kNeedsReset = 0x40;

    // It accepts all the features but those that it `declines`.
    void start(devices::virtio::Function& function, u32 queueIndex, Layout layout = Layout::Mmio,
               u32 declines = 0) {
        queue = queueIndex;
        function.connect(irq.line());
        function.reset();
        device = std::make_unique<devices::virtio::Transport>(function, layout);
        for (const u32 half : {1, 0}) {
            set({{0x14, half}, {0x24, half}});
            set({{0x20, get(0x10) & ~declines}});
        }
        set({{0x30, queue}, {kQueueSize, 4}});
        if (layout == Layout::LegacyMmio) {
            set({{0x28, 0x1000}, {0x3c, 0x1000}, {0x40, kDescriptors / 0x1000}});
        } else {
            set({{0x80, kDescriptors}, {0x90, kAvailable}, {0xa0, kUsed}, {0x44, 1}});
        }
        set({{kStatus, kRunning}});
    }

    u32 get(u64 offset) const { return device->read(offset, 4); }
    void set(std::initializer_list<std::pair<u64, u64>> writes) const {
        for (const auto& [offset, value] : writes) {
            device->write(offset, 4, value);
        }
    }
    void describe(u64 index, u64 address, u32 bytes, u16 flags = 0, u16 next = 0) {
        bus.copyToGuest(kDescriptors + 16 * index,
                        Bytes{}.le(8, address).le(4, bytes).le(2, flags).le(2, next));
    }
    void offer(u16 head, u16 flags = 0) {
        bus.copyToGuest(kAvailable + 4 + u64{offered} % 4 * 2, Bytes{}.le(2, head));
        bus.copyToGuest(kAvailable, Bytes{}.le(2, flags).le(2, ++offered));
        set({{kNotify, queue}});
    }

    void submit(const Bytes& request, u32 room) {
        bus.copyToGuest(kRequest, request);
        describe(0, kRequest, request.size(), kNext, 1);
        describe(1, kReply, room, kWritable);
        offer(0);
    }
    bool isAnswered() const { return bytesAt(kUsed + 2, 2) == Bytes{}.le(2, offered); }
    Bytes reply() const {
        REQUIRE(isAnswered());
        return bytesAt(kReply, devices::littleEndian(bytesAt(kUsed + 8 + (offered - 1) % 4 * 8, 4), 0, 4));
    }
    Bytes exchange(const Bytes& request, u32 room) {
        submit(request, room);
        wait(1ms);
        return reply();
    }

    std::unique_ptr<devices::virtio::Transport> device;
    u32 queue = 0;
    u16 offered = 0;
};

}  // namespace glassbox::test
