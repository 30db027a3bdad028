#include "devices/psci/psci.h"

#include <algorithm>
#include <array>

#include "devices/gic/affinity.h"

namespace glassbox::devices {

namespace {

constexpr i64 kSuccess = 0, kNotSupported = -1, kInvalidParameters = -2, kAlreadyOn = -4,
              kInvalidAddress = -9;
constexpr i64 kVersion = 0x1'0000, kAffinityOn = 0, kAffinityOff = 1, kNoTrustedOs = 2;

constexpr u32 kReservedPowerStateBits = 0xfcfe'0000;

using Arguments = std::array<u64, 3>;

struct Function {
    u32 id;
    bool has64BitForm;
    i64 (*run)(const Psci& psci, const Arguments& arguments);
};

const Function* findFunction(const Psci& psci, u32 id);

template <std::function<void()> Psci::*action>
i64 perform(const Psci& psci, const Arguments&) {
    (psci.*action)();
    return kSuccess;
}

// Every state is entered as standby, which 5.4 allows: the call returns, with all context kept.
i64 suspend(const Psci& psci, const Arguments& arguments) {
    return (arguments[0] & kReservedPowerStateBits) != 0 ? kInvalidParameters
                                                         : perform<&Psci::suspendCpu>(psci, {});
}

i64 switchOn(const Psci& psci, const Arguments& arguments) {
    const auto [affinity, entry, context] = arguments;
    const std::optional<unsigned> target = cpuWithAffinity(affinity, psci.cpuCount);
    if (!target) {
        return kInvalidParameters;
    }
    if (psci.isOn(*target)) {
        return kAlreadyOn;
    }
    if (psci.has64BitCalls && entry % 4 != 0) {
        return kInvalidAddress;
    }
    psci.switchCpuOn(*target, entry, context);
    return kSuccess;
}

i64 affinityInfo(const Psci& psci, const Arguments& arguments) {
    const std::optional<unsigned> target = cpuWithAffinity(arguments[0], psci.cpuCount);
    if (const u64 level = arguments[1]; !target || level != 0) {
        return kInvalidParameters;
    }
    return psci.isOn(*target) ? kAffinityOn : kAffinityOff;
}

i64 features(const Psci& psci, const Arguments& arguments) {
    return findFunction(psci, arguments[0]) != nullptr ? kSuccess : kNotSupported;
}

template <i64 value>
i64 answer(const Psci&, const Arguments&) {
    return value;
}

constexpr std::array kFunctions{
    Function{0x8400'0000, false, answer<kVersion>},  // PSCI_VERSION
    Function{Psci::kCpuSuspend, true, suspend},
    Function{Psci::kCpuOff, false, perform<&Psci::switchCpuOff>},
    Function{Psci::kCpuOn, true, switchOn},
    Function{0x8400'0004, true, affinityInfo},                      // AFFINITY_INFO
    Function{0x8400'0006, false, answer<kNoTrustedOs>},             // MIGRATE_INFO_TYPE
    Function{0x8400'0008, false, perform<&Psci::switchSystemOff>},  // SYSTEM_OFF
    Function{0x8400'0009, false, perform<&Psci::resetSystem>},      // SYSTEM_RESET
    Function{0x8400'000a, false, features},                         // PSCI_FEATURES
};

const Function* findFunction(const Psci& psci, u32 id) {
    const auto* found = std::ranges::find_if(kFunctions, [&](const Function& function) {
        return function.id == (function.has64BitForm && psci.has64BitCalls ? id & ~Psci::kUses64Bits : id);
    });
    return found == kFunctions.end() ? nullptr : found;
}

}  // namespace

i64 Psci::call(std::span<const u64, 4> registers) const {
    const Function* function = findFunction(*this, registers[0]);
    const u64 argumentBits = lowMask((registers[0] & Psci::kUses64Bits) != 0 ? 64 : 32);
    return function == nullptr
               ? kNotSupported
               : function->run(*this, {registers[1] & argumentBits, registers[2] & argumentBits,
                                       registers[3] & argumentBits});
}

}  // namespace glassbox::devices
