#include "devices/gic/cpu_interface.h"

#include <algorithm>
#include <bit>

namespace glassbox::devices {

namespace {

// GICC_CTLR. Bits 0 and 1 enable the groups.
constexpr u32 kAcknowledgeGroup1 = 1 << 2, kGroup0IsFiq = 1 << 3, kCommonBinaryPoint = 1 << 4;
constexpr u32 kSplitDeactivation = 1 << 9;

constexpr u32 kIdBits = 0x3ff;
constexpr u32 kFirstSpecialId = 1020, kOnlyGroup1Pending = 1022, kSpurious = 1023;
constexpr u32 kIdlePriority = 0xff;

}  // namespace

GicCpuInterface::GicCpuInterface(Gic& gic, unsigned cpu, emu::IrqLine irq, emu::IrqLine fiq)
    : gic_(gic), cpu_(cpu), irq_(std::move(irq)), fiq_(std::move(fiq)) {
    gic.onChange(cpu, [this] { driveLines(); });
}

template <GicCpuInterface::View view>
void GicCpuInterface::acknowledge() {
    const std::optional<Gic::Pending> interrupt = signalled();
    if (interrupt && (idInView(view, interrupt) & kIdBits) < kFirstSpecialId) {
        const unsigned level = groupPriority(*interrupt) / 2;
        activePriorities_[interrupt->group][level / 32] |= 1U << level % 32;
        gic_.activate(cpu_, *interrupt);
        gic_.announceChange();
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
            .words(kPriorityWords)
            .then(&Self::driveLines),
        readWrite(0xe0, "NSAPR", &Self::activePriorities<1>, &Self::setActivePriorities<1>)
            .words(kPriorityWords)
            .then(&Self::driveLines),
        constant(0xfc, "IIDR", 0x0002043b),
        writeOnly(0x1000, "DIR", &Self::deactivate).mask(kIdBits),
    };
    return kRegisters;
}

void GicCpuInterface::reset() {
    control_ = priorityMask_ = binaryPoint_ = 0;
    activePriorities_ = {};
    setGroup1BinaryPoint(0);
}

void GicCpuInterface::visitState(emu::StateVisitor& v) {
    v("control", control_)("priorityMask", priorityMask_)("binaryPoint", binaryPoint_);
    v("group1BinaryPoint", group1BinaryPoint_)("activePriorities", activePriorities_);
}

// 3.3.3: the part of a priority that counts for preemption.
u32 GicCpuInterface::groupPriority(const Gic::Pending& interrupt) const {
    const bool hasOwnPoint = interrupt.group == 1 && (control_ & kCommonBinaryPoint) == 0;
    return interrupt.priority & ~lowMask(hasOwnPoint ? group1BinaryPoint_ : binaryPoint_ + 1);
}

u32 GicCpuInterface::runningPriority() const {
    for (unsigned index = 0; index < kPriorityWords; ++index) {
        if (const u32 levels = activePriorities_[0][index] | activePriorities_[1][index]; levels != 0) {
            return 2 * (32 * index + std::countr_zero(levels));
        }
    }
    return kIdlePriority;
}

void GicCpuInterface::dropPriority() {
    const unsigned level = runningPriority() / 2;
    for (auto& group : activePriorities_) {
        group[level / 32] &= ~(1U << level % 32);
    }
}

std::optional<Gic::Pending> GicCpuInterface::forwarded() const {
    const std::optional<Gic::Pending> interrupt = gic_.highestPending(cpu_);
    return interrupt && bitSet(control_, interrupt->group) ? interrupt : std::nullopt;
}

std::optional<Gic::Pending> GicCpuInterface::signalled() const {
    const std::optional<Gic::Pending> interrupt = forwarded();
    const bool isUrgent =
        interrupt && interrupt->priority < priorityMask_ && groupPriority(*interrupt) < runningPriority();
    return isUrgent ? interrupt : std::nullopt;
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

// 3.2.1
void GicCpuInterface::endInterrupt(u32 id) {
    if (id >= kFirstSpecialId || runningPriority() == kIdlePriority) {
        return;
    }
    dropPriority();
    if ((control_ & kSplitDeactivation) == 0) {
        gic_.deactivate(cpu_, id);
    }
    gic_.announceChange();
}

void GicCpuInterface::deactivate(u32 id) {
    if ((control_ & kSplitDeactivation) != 0) {
        gic_.deactivate(cpu_, id);
        gic_.announceChange();
    }
}

// 4.4.8: its least value is one more than that of BPR.
void GicCpuInterface::setGroup1BinaryPoint(u32 value) {
    group1BinaryPoint_ = std::max(value, 1U);
    driveLines();
}

void GicCpuInterface::driveLines() {
    const std::optional<Gic::Pending> interrupt = signalled();
    const bool isFiq = interrupt && interrupt->group == 0 && (control_ & kGroup0IsFiq) != 0;
    irq_.set(interrupt && !isFiq);
    fiq_.set(isFiq);
}

}  // namespace glassbox::devices
