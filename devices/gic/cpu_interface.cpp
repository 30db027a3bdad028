#include "devices/gic/cpu_interface.h"

namespace glassbox::devices {

namespace {
constexpr u32 kAcknowledgeGroup1 = 1 << 2;  // In GICC_CTLR.
constexpr u32 kIdBits = 0x3ff, kOnlyGroup1Pending = 1022;
}  // namespace

template <GicCpuInterface::View view>
void GicCpuInterface::acknowledge() {
    const std::optional<Gic::Pending> interrupt = signalled();
    if (interrupt && (idInView(view, interrupt) & kIdBits) < kFirstSpecialId) {
        activate(*interrupt);
    }
}

std::span<const emu::Register> GicCpuInterface::registers() const {
    using namespace emu;
    using Self = GicCpuInterface;
    static const std::array kRegisters{
        readWrite(0x00, "CTLR", &Self::control_).mask(0x21f).then(&Self::driveLines),
        readWrite(0x04, "PMR", &Self::priorityMask_).mask(0xff).then(&Self::driveLines),
        readWrite(0x08, "BPR", &Self::binaryPoint_).mask(7).then(&Self::driveLines),
        readOnly(0x0c, "IAR", &Self::signalledId<View::Main>).afterRead(&Self::acknowledge<View::Main>),
        writeOnly(0x10, "EOIR", &Self::endInterrupt).mask(kIdBits),
        readOnly(0x14, "RPR", &Self::runningPriority),
        readOnly(0x18, "HPPIR", &Self::forwardedId<View::Main>),
        readWrite(0x1c, "ABPR", &Self::group1BinaryPoint_, &Self::setGroup1BinaryPoint).mask(7),
        readOnly(0x20, "AIAR", &Self::signalledId<View::Aliased>)
            .afterRead(&Self::acknowledge<View::Aliased>),
        writeOnly(0x24, "AEOIR", &Self::endInterrupt).mask(kIdBits),
        readOnly(0x28, "AHPPIR", &Self::forwardedId<View::Aliased>),
        readWrite(0xd0, "APR", &Self::activePriorities<0>, &Self::setActivePriorities<0>)
            .words(kPriorityWords),
        readWrite(0xe0, "NSAPR", &Self::activePriorities<1>, &Self::setActivePriorities<1>)
            .words(kPriorityWords),
        constant(0xfc, "IIDR", 0x0002043b),
        writeOnly(0x1000, "DIR", &Self::deactivate).mask(kIdBits),
    };
    return kRegisters;
}

// 3.4.2
u32 GicCpuInterface::idInView(View view, const std::optional<Gic::Pending>& interrupt) const {
    if (!interrupt || (view == View::Aliased && interrupt->group == 0)) {
        return kSpurious;
    }
    if (view == View::Main && interrupt->group == 1 && (control_ & kAcknowledgeGroup1) == 0) {
        return kOnlyGroup1Pending;
    }
    return interrupt->sourceCpu << 10 | interrupt->id;
}

}  // namespace glassbox::devices
