#include "devices/gic/affinity_routing.h"

#include "devices/gic/affinity.h"

namespace glassbox::devices {

namespace {

constexpr u32 kArm = 0x43b, kVersion3ByArm = 0x3b;
constexpr u32 kProcessorSleep = 1 << 1;

}  // namespace

std::span<const emu::Register> GicAffinityDistributor::registers() const {
    using namespace emu;
    using Self = GicAffinityDistributor;
    constexpr u32 kNoOneOfN = 1 << 25, kTenIdBits = 9 << 19;
    // clang-format off
    static const std::vector kRegisters = withInterruptRows(0, Gic::kBlocks, {
        readWrite(0x0000, "CTLR", &Self::control, &Self::setControl).mask(0b11).then(&Self::announce),
        constant(0x0004, "TYPER", kNoOneOfN | kTenIdBits | (Gic::kBlocks - 1)),
        constant(0x0008, "IIDR", kArm),
        constant(0x000c, "TYPER2", 0),
        readWrite(0x6100, "IROUTER", &Self::route, &Self::setRoute)
            .words(2 * (Gic::kInterrupts - Gic::kFirstSpi)).mask(lowMask(24)).then(&Self::announce),
        constant(0xffe8, "PIDR2", kVersion3ByArm),
    });
    // clang-format on
    return kRegisters;
}

void GicAffinityDistributor::reset() {
    for (unsigned index = 0; index < routes_.size(); ++index) {
        setRoute(2 * index, 0);
    }
}

u32 GicAffinityDistributor::control() const {
    constexpr u32 kAffinityRouting = 1 << 4, kOneSecurityState = 1 << 6;
    return gic().enabledGroups() | kAffinityRouting | kOneSecurityState;
}

void GicAffinityDistributor::setRoute(unsigned word, u32 affinity) {
    if (word % 2 == 0) {
        const unsigned id = Gic::kFirstSpi + word / 2;
        routes_[word / 2] = affinity;
        const std::optional<unsigned> target = cpuWithAffinity(affinity, gic().cpus());
        block(id / 32).targets[id % 32] = target ? Gic::soleTarget(*target) : 0;
    }
}

std::span<const emu::Register> GicRedistributor::registers() const {
    using namespace emu;
    using Self = GicRedistributor;
    // clang-format off
    static const std::vector kRegisters = withInterruptRows(kBytes / 2, 1, {
        constant(0x0000, "CTLR", 0),
        constant(0x0004, "IIDR", kArm),
        readOnly(0x0008, "TYPER", &Self::type).words(2),
        readWrite(0x0014, "WAKER", &Self::waker, &Self::sleep_).mask(kProcessorSleep),
        constant(0xffe8, "PIDR2", kVersion3ByArm),
    });
    // clang-format on
    return kRegisters;
}

void GicRedistributor::reset() { sleep_ = kProcessorSleep; }

u32 GicRedistributor::type(unsigned word) const {
    constexpr u32 kLast = 1 << 4;
    return word == 0 ? cpu() << 8 | (cpu() + 1 == gic().cpus() ? kLast : 0) : affinityOf(cpu());
}

}  // namespace glassbox::devices
