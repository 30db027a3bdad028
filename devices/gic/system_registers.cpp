#include "devices/gic/system_registers.h"

#include <algorithm>

#include "devices/gic/affinity.h"

namespace glassbox::devices {

template <unsigned group>
void GicSystemRegisters::acknowledge() {
    if (const std::optional<Gic::Pending> interrupt = signalled(); interrupt && interrupt->group == group) {
        activate(*interrupt);
    }
}

std::span<const emu::Register> GicSystemRegisters::registers() const {
    using namespace emu;
    using Self = GicSystemRegisters;
    constexpr u32 kIdBits = 0xffff;
    // clang-format off
    static const std::array kRegisters{
        readWrite(offsetOf(6, 0),  "PMR",     &Self::priorityMask_).mask(0xff).then(&Self::driveLines),
        readOnly(offsetOf(8, 0),   "IAR0",    &Self::signalledId<0>).afterRead(&Self::acknowledge<0>),
        writeOnly(offsetOf(8, 1),  "EOIR0",   &Self::endInterrupt).mask(kIdBits),
        readOnly(offsetOf(8, 2),   "HPPIR0",  &Self::forwardedId<0>),
        readWrite(offsetOf(8, 3),  "BPR0",    &Self::binaryPoint_).mask(7).then(&Self::driveLines),
        readWrite(offsetOf(8, 4),  "AP0R",    &Self::activePriorities<0>, &Self::setActivePriorities<0>)
            .words(kPriorityWords).wide(8),
        readWrite(offsetOf(9, 0),  "AP1R",    &Self::activePriorities<1>, &Self::setActivePriorities<1>)
            .words(kPriorityWords).wide(8),
        writeOnly(offsetOf(11, 1), "DIR",     &Self::deactivate).mask(kIdBits),
        readOnly(offsetOf(11, 3),  "RPR",     &Self::runningPriority),
        readOnly(offsetOf(12, 0),  "IAR1",    &Self::signalledId<1>).afterRead(&Self::acknowledge<1>),
        writeOnly(offsetOf(12, 1), "EOIR1",   &Self::endInterrupt).mask(kIdBits),
        readOnly(offsetOf(12, 2),  "HPPIR1",  &Self::forwardedId<1>),
        readWrite(offsetOf(12, 3), "BPR1",    &Self::secondBinaryPoint, &Self::setSecondBinaryPoint).mask(7),
        readWrite(offsetOf(12, 4), "CTLR",    &Self::control, &Self::setControl),
        readWrite(offsetOf(12, 5), "SRE",     &Self::systemRegisterEnable, &Self::ignore),
        readWrite(offsetOf(12, 6), "IGRPEN0", &Self::enable<0>, &Self::setEnable<0>).mask(1),
        readWrite(offsetOf(12, 7), "IGRPEN1", &Self::enable<1>, &Self::setEnable<1>).mask(1),
    };
    // clang-format on
    return kRegisters;
}

// These three are too wide for the table.
void GicSystemRegisters::write(u64 offset, unsigned bytes, u64 value) {
    constexpr u32 kSgi1r = offsetOf(11, 5), kAsgi1r = offsetOf(11, 6), kSgi0r = offsetOf(11, 7);
    if (offset == kSgi1r || offset == kAsgi1r || offset == kSgi0r) {
        sendSgi(value, offset == kSgi1r);
    } else {
        Device::write(offset, bytes, value);
    }
}

void GicSystemRegisters::reset() {
    GicPriorities::reset();
    control_ = kGroup0IsFiq;
}

u32 GicSystemRegisters::control() const {
    constexpr u32 kEightPriorityBits = 7 << 8;
    return kEightPriorityBits | ((control_ & kSplitDeactivation) != 0 ? 0b10 : 0) |
           ((control_ & kCommonBinaryPoint) != 0 ? 0b01 : 0);
}

void GicSystemRegisters::setControl(u32 value) {
    setControlBit(kCommonBinaryPoint, bitSet(value, 0));
    setControlBit(kSplitDeactivation, bitSet(value, 1));
}

void GicSystemRegisters::setControlBit(u32 bit, bool value) {
    control_ = value ? control_ | bit : control_ & ~bit;
    driveLines();
}

u32 GicSystemRegisters::secondBinaryPoint() const {
    return (control_ & kCommonBinaryPoint) != 0 ? std::min(binaryPoint_ + 1, 7U) : group1BinaryPoint_;
}

void GicSystemRegisters::setSecondBinaryPoint(u32 value) {
    if ((control_ & kCommonBinaryPoint) == 0) {
        setGroup1BinaryPoint(value);
    }
}

// "Forwarding an SGI to a target PE": with one security state, each of the registers reaches group 0.
void GicSystemRegisters::sendSgi(u64 request, bool reachesGroup1) {
    const unsigned id = bitField(request, 24, 4);
    const u64 group = bitField(request, 32, 8) << 16 | bitField(request, 16, 8) << 8;  // Aff2 and Aff1
    const std::optional<unsigned> first = cpuWithAffinity(group, gic_.cpus());
    const u64 listed = first ? bitField(request, 0, kCpusOfAnAffinityGroup) << *first : 0;
    const u64 receivers = bitSet(request, 40) ? ~(u64{1} << cpu_) : listed;
    for (unsigned receiver = 0; receiver < gic_.cpus(); ++receiver) {
        Gic::Block& block = gic_.block(receiver, 0);
        if (bitSet(receivers, receiver) && (reachesGroup1 || !bitSet(block.inGroup1, id))) {
            block.latched |= 1U << id;
        }
    }
    gic_.announceChange();
}

}  // namespace glassbox::devices
