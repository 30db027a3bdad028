#pragma once

#include "devices/ide/ide_channel.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// Function 1 of the PIIX3. The channels keep their ISA ports and lines, and BAR 4 holds their bus masters.
class PiixIde final : public PciFunction {
public:
    PiixIde(emu::Bus& bus, IdeChannel& primary, IdeChannel& secondary);

private:
    struct BusMasters final : emu::BusTarget {
        explicit BusMasters(const std::array<IdeChannel*, 2>& both) : channels(both) {}

        u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
        u64 peek(u64 offset, unsigned bytes) override {
            return channelAt(offset).peek(within(offset), bytes);
        }
        void write(u64 offset, unsigned bytes, u64 value) override {
            channelAt(offset).write(within(offset), bytes, value);
        }
        IdeChannel& channelAt(u64 offset) const { return *channels[offset / IdeChannel::kBusMasterBytes]; }
        static u64 within(u64 offset) {
            return IdeChannel::kBusMasterOffset + offset % IdeChannel::kBusMasterBytes;
        }

        std::array<IdeChannel*, 2> channels;
    };

    BusMasters masters_;
};

}  // namespace glassbox::devices
