#include "devices/psci/psci.h"

#include <algorithm>
#include <array>

namespace glassbox::devices {

namespace {

constexpr i64 kSuccess = 0, kNotSupported = -1, kInvalidParameters = -2, kAlreadyOn = -4;
constexpr i64 kVersion = 0x1'0000, kAffinityOn = 0, kNoTrustedOs = 2;

constexpr u32 kUses64Bits = 1 << 30;
constexpr u32 kReservedPowerStateBits = 0xfcfe'0000;

struct Function {
    u32 id;
    bool has64BitForm;
    i64 (*run)(const Psci& psci, u64 first, u64 second);
};

const Function* findFunction(const Psci& psci, u32 id);

template <std::function<void()> Psci::*action>
i64 perform(const Psci& psci, u64, u64) {
    (psci.*action)();
    return kSuccess;
}

// Every state is entered as standby, which 5.4 allows: the call returns, with all context kept.
i64 suspend(const Psci& psci, u64 powerState, u64) {
    return (powerState & kReservedPowerStateBits) != 0 ? kInvalidParameters
                                                       : perform<&Psci::suspendCpu>(psci, 0, 0);
}

i64 switchOn(const Psci& psci, u64 target, u64) {
    return target == psci.cpuAffinity ? kAlreadyOn : kInvalidParameters;
}

i64 affinityInfo(const Psci& psci, u64 target, u64 level) {
    return target == psci.cpuAffinity && level == 0 ? kAffinityOn : kInvalidParameters;
}

i64 features(const Psci& psci, u64 id, u64) {
    return findFunction(psci, id) != nullptr ? kSuccess : kNotSupported;
}

template <i64 value>
i64 answer(const Psci&, u64, u64) {
    return value;
}

constexpr std::array kFunctions{
    Function{0x8400'0000, false, answer<kVersion>},                 // PSCI_VERSION
    Function{0x8400'0001, true, suspend},                           // CPU_SUSPEND
    Function{0x8400'0002, false, perform<&Psci::switchCpuOff>},     // CPU_OFF
    Function{0x8400'0003, true, switchOn},                          // CPU_ON
    Function{0x8400'0004, true, affinityInfo},                      // AFFINITY_INFO
    Function{0x8400'0006, false, answer<kNoTrustedOs>},             // MIGRATE_INFO_TYPE
    Function{0x8400'0008, false, perform<&Psci::switchSystemOff>},  // SYSTEM_OFF
    Function{0x8400'0009, false, perform<&Psci::resetSystem>},      // SYSTEM_RESET
    Function{0x8400'000a, false, features},                         // PSCI_FEATURES
};

const Function* findFunction(const Psci& psci, u32 id) {
    const auto* found = std::ranges::find_if(kFunctions, [&](const Function& function) {
        return function.id == (function.has64BitForm && psci.has64BitCalls ? id & ~kUses64Bits : id);
    });
    return found == kFunctions.end() ? nullptr : found;
}

}  // namespace

i64 Psci::call(std::span<const u64, 4> registers) const {
    const Function* function = findFunction(*this, registers[0]);
    const u64 argumentBits = lowMask((registers[0] & kUses64Bits) != 0 ? 64 : 32);
    return function == nullptr
               ? kNotSupported
               : function->run(*this, registers[1] & argumentBits, registers[2] & argumentBits);
}

}  // namespace glassbox::devices
