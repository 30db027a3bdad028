// ArmCpu's registers by name, and its saved state.

#include "cpu/arm/arm_cpu.h"

namespace glassbox::arm {
namespace {

// The order of registers(), which begins with x0 to x30.
constexpr unsigned kSpIndex = 31;
constexpr unsigned kPcIndex = 32;
constexpr unsigned kFirstVector = 33;
constexpr unsigned kFirstSystem = kFirstVector + 32;

// All that cached translations depend on, apart from the roots of the tables.
std::array<u64, 3> translationRules(const State& state) {
    return {state.tcr, state.mair, state.sctlr & (sctlr::kM | sctlr::kWxn)};
}

std::array<u64, 2> translationRoots(const State& state) {
    return {tableBase(state.ttbr0), tableBase(state.ttbr1)};
}

}  // namespace

std::vector<emu::RegisterInfo> ArmCpu::describe(const SystemRegisters& systemRegisters) {
    std::vector<emu::RegisterInfo> list;
    for (unsigned index = 0; index < kSpIndex; ++index) {
        list.push_back({"x" + std::to_string(index), 64});
    }
    list.push_back({"sp", 64});
    list.push_back({"pc", 64});
    for (unsigned index = kFirstVector; index < kFirstSystem; ++index) {
        list.push_back({"v" + std::to_string(index - kFirstVector), 128});
    }
    for (const SystemRegister& each : systemRegisters.all()) {
        list.push_back({each.name, 64});
    }
    return list;
}

ir::Bits ArmCpu::readRegister(unsigned index) const {
    if (index >= kFirstSystem) {
        return ir::Bits{systemRegisters_.all()[index - kFirstSystem].read(*this)};
    }
    if (index >= kFirstVector) {
        const VectorRegister& vector = state_.vectors[index - kFirstVector];
        return ir::Bits{vector[0], vector[1]};
    }
    return ir::Bits{index == kPcIndex ? pc() : (index == kSpIndex ? state_.sp : state_.x[index])};
}

void ArmCpu::writeRegister(unsigned index, const ir::Bits& value) {
    if (index >= kFirstSystem) {
        writeSystemRegister(systemRegisters_.all()[index - kFirstSystem], value.low());
    } else if (index >= kFirstVector) {
        state_.vectors[index - kFirstVector] = {value.words[0], value.words[1]};
    } else if (index == kPcIndex) {
        setPc(value.low());
    } else {
        (index == kSpIndex ? state_.sp : state_.x[index]) = value.low();
    }
}

bool ArmCpu::writeSystemRegister(const SystemRegister& target, u64 value) {
    const auto rules = translationRules(state_);
    const auto roots = translationRoots(state_);
    target.write(*this, value);
    const bool newRules = rules != translationRules(state_);
    const bool newRoots = roots != translationRoots(state_);
    epoch_ += newRules ? 1 : 0;
    transientEpoch_ += newRoots ? 1 : 0;
    return newRules || newRoots;
}

void ArmCpu::visitState(emu::StateVisitor& v) {
    Cpu::visitState(v);
    u64 pstate = state_.pstate();
    u64 fpsr = state_.fpsr();
    v("pstate", pstate)("fpsr", fpsr);
    state_.setPstate(pstate);
    state_.setFpsr(fpsr);
    v("x", state_.x)("sp", state_.sp)("other_sp", state_.otherSp)("v", state_.vectors);
    v("exclusive_held", state_.exclusiveHeld)("exclusive_address", state_.exclusiveAddress);
    v("event", state_.eventRegistered)("raised_lines", state_.raisedLines)("activity", activity_);
    for (const SystemRegister& each : systemRegisters_.all()) {
        if (each.offset) {
            v(each.name, each.field(state_));
        }
    }
    v("dbgclaim", state_.dbgclaim)("stepped_syndrome", state_.steppedSyndrome);
    v("physical_timer", physicalTimer_)("virtual_timer", virtualTimer_);
    ++epoch_;
}

}  // namespace glassbox::arm
