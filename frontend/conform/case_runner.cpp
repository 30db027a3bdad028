#include "frontend/conform/case_runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "devices/boards/bare.h"
#include "emu/host/file.h"

namespace glassbox::conform {

namespace {

using devices::BareBoard;

std::string toHex(const ir::Bits& value, unsigned bits) {
    std::string text = "0x";
    for (unsigned digit = (bits + 3) / 4; digit-- > 0;) {
        text += fmt::format("{:x}", value.lane(4, digit));
    }
    return text;
}

ir::Bits masked(ir::Bits value, const ir::Bits& mask) {
    std::ranges::transform(value.words, mask.words, value.words.begin(), std::bit_and{});
    return value;
}

}  // namespace

std::optional<CaseRunner> CaseRunner::make(std::string_view isa, emu::Engine engine) {
    auto machine = BareBoard::build(isa, {.engine = engine, .compileAfter = 0, .verifyIr = true});
    return machine ? std::optional{CaseRunner(std::move(machine), engine)} : std::nullopt;
}

CaseRunner::CaseRunner(std::unique_ptr<emu::Machine> machine, emu::Engine engine)
    : machine_(std::move(machine)), engine_(engine) {}

unsigned CaseRunner::findRegister(const std::string& name, const ir::Bits& value) const {
    const std::span<const emu::RegisterInfo> registers = machine_->cpu().registers();
    const auto found = std::ranges::find(registers, name, &emu::RegisterInfo::name);
    if (found == registers.end()) {
        throw emu::InputError(fmt::format("unknown register {}", emu::quote(name)));
    }
    if (value != value.truncated(found->bits)) {
        throw emu::InputError(
            fmt::format("the value for {} has more than {} bits", emu::quote(name), found->bits));
    }
    return found - registers.begin();
}

void CaseRunner::load(const Case& test) {
    machine_->boot();
    const auto store = [this](u64 address, std::span<const u8> bytes) {
        std::ranges::copy(bytes,
                          machine_->bus().ram().modify(address - BareBoard::kRamBase, bytes.size()).begin());
    };
    store(BareBoard::kRamBase, test.code);
    for (const auto& [address, bytes] : test.initial.ram) {
        store(address, bytes);
    }
    for (const auto& [name, value] : test.initial.registers) {
        machine_->cpu().writeRegister(findRegister(name, value), value);
    }
    machine_->executor().clearBreakpoints();
    machine_->executor().addBreakpoint(BareBoard::kRamBase + test.code.size());
}

// Runs the case again step by step, for the address of the instruction that raises the exception.
u64 CaseRunner::findException(const Case& test) {
    load(test);
    emu::Executor& executor = machine_->executor();
    const u64 exceptions = executor.stats().exceptions;
    u64 address = 0;
    for (u64 step = 0; step < kMaxSteps && executor.stats().exceptions == exceptions; ++step) {
        address = machine_->cpu().pc();
        executor.run(machine_->cpu(), 1);
    }
    return address;
}

std::optional<std::string> CaseRunner::execute(const Case& test) {
    emu::Executor& executor = machine_->executor();
    const emu::ExecutionStats before = executor.stats();
    const emu::Executor::Outcome outcome = executor.run(machine_->cpu(), kMaxSteps);
    if (executor.stats().exceptions != before.exceptions) {
        return fmt::format("the instruction at {:#x} raised an exception", findException(test));
    }
    if (outcome != emu::Executor::Outcome::Breakpoint) {
        return fmt::format("did not reach the end of its code within {} steps; pc is {:#x}", kMaxSteps,
                           machine_->cpu().pc());
    }
    if (engine_ == emu::Engine::Jit && executor.stats().generatedEntries == before.generatedEntries) {
        return "no generated code ran";
    }
    return std::nullopt;
}

void CaseRunner::compareRegisters(const CaseState& expected, std::vector<std::string>& problems) const {
    for (const auto& [name, value] : expected.registers) {
        const unsigned index = findRegister(name, value);
        const unsigned bits = machine_->cpu().registers()[index].bits;
        const ir::Bits actual = machine_->cpu().readRegister(index);
        const auto mask = expected.masks.find(name);
        const bool hasMask = mask != expected.masks.end();
        if (hasMask ? masked(actual, mask->second) != masked(value, mask->second) : actual != value) {
            problems.push_back(fmt::format("{}: expected {}, actual {}{}", name, toHex(value, bits),
                                           toHex(actual, bits),
                                           hasMask ? ", under mask " + toHex(mask->second, bits) : ""));
        }
    }
}

void CaseRunner::compareRam(const CaseState& expected, std::vector<std::string>& problems) const {
    constexpr std::size_t kBytesShown = 32;
    for (const auto& [address, bytes] : expected.ram) {
        const std::span<const u8> actual =
            machine_->bus().ram().view(address - BareBoard::kRamBase, bytes.size());
        const std::size_t first = std::ranges::mismatch(bytes, actual).in1 - bytes.begin();
        if (const std::size_t count = std::min(kBytesShown, bytes.size() - first); count != 0) {
            problems.push_back(fmt::format("ram at {:#x}: expected {:02x}, actual {:02x}", address + first,
                                           fmt::join(std::span(bytes).subspan(first, count), ""),
                                           fmt::join(actual.subspan(first, count), "")));
        }
    }
}

std::vector<std::string> CaseRunner::run(const Case& test) {
    for (const auto& [name, mask] : test.expected.masks) {
        findRegister(name, mask);
    }
    load(test);
    std::vector<std::string> problems;
    try {
        if (std::optional<std::string> problem = execute(test)) {
            return {std::move(*problem)};
        }
    } catch (const std::logic_error& error) {
        return {fmt::format("internal error: {}", error.what())};  // From the IR checker.
    }
    compareRegisters(test.expected, problems);
    compareRam(test.expected, problems);
    return problems;
}

}  // namespace glassbox::conform
