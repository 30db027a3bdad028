#include "frontend/conform/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "devices/boards/bare.h"
#include "emu/debug/value_text.h"
#include "emu/host/file.h"
#include "emu/processor/inspector.h"

namespace glassbox::conform {

namespace {

using devices::BareBoard;
using Outcome = emu::Executor::Outcome;

constexpr u64 kRealModeReach = 0x11'0000;
// No test comes back to its code, so a large cache would only take memory.
constexpr std::size_t kCodeCacheBytes = 4 << 20;

std::string toHex(const ir::Bits& value, unsigned bits) { return "0x" + emu::hexDigits(value, bits); }

ir::Bits masked(ir::Bits value, const ir::Bits& mask) {
    std::ranges::transform(value.words, mask.words, value.words.begin(), std::bit_and{});
    return value;
}

}  // namespace

Runner::Runner(const Test& sample, emu::Engine engine, bool steps)
    : engine_(engine),
      steps_(steps),
      isRealMode_(sample.isa == "x86-16"),
      machine_(BareBoard{sample.isa, sample.wrapsAtMegabyte, [this] { writeInitialState(); }}.build(
          {.engine = engine, .compileAfter = 0, .verifyIr = true, .codeCacheBytes = kCodeCacheBytes})) {
    unsigned index = 0;
    for (const emu::RegisterInfo& info : machine_->cpu().registers()) {
        registers_[info.name] = {index++, info.bits};
    }
    if (isRealMode_ || sample.isa == "x86-32") {
        for (const std::string name : {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "ip", "flags"}) {
            registers_[name] = {registers_.at("r" + name).index, 16};
            registers_["e" + name] = {registers_.at("r" + name).index, 32};
        }
    }
    if (isRealMode_) {
        dirtyRam_.emplace_back(0, kRealModeReach);
    }
}

Runner::Register Runner::find(const std::string& name, const ir::Bits& value) const {
    const auto found = registers_.find(name);
    if (found == registers_.end()) {
        throw emu::InputError(fmt::format("unknown register {}", emu::quote(name)));
    }
    if (value != value.truncated(found->second.bits)) {
        throw emu::InputError(
            fmt::format("the value for {} has more than {} bits", emu::quote(name), found->second.bits));
    }
    return found->second;
}

// Writes only what differs, so that tests which share their code share its translation.
void Runner::writeUserRam() {
    constexpr u64 kPieceBytes = 256;
    std::vector<u8> wanted(BareBoard::kRamBytes);
    std::ranges::copy(test_->code, wanted.begin());
    for (const RamValue& ram : test_->initial.ram) {
        std::ranges::copy(ram.bytes, &wanted[ram.address - BareBoard::kRamBase]);
    }
    emu::Ram& ram = machine_->bus().ram();
    for (u64 start = 0; start < wanted.size(); start += kPieceBytes) {
        const std::span<const u8> held = ram.view(start, kPieceBytes);
        if (std::memcmp(held.data(), &wanted[start], kPieceBytes) == 0) {
            continue;
        }
        u64 bytes = kPieceBytes;
        while (held[bytes - 1] == wanted[start + bytes - 1]) {
            --bytes;
        }
        std::memcpy(ram.modify(start, bytes).data(), &wanted[start], bytes);
    }
}

void Runner::writeRealModeRam() {
    // A stray jump stops at once, and the JIT finds nothing to compile on a path that is not taken.
    constexpr u8 kHlt = 0xf4;
    emu::Bus& bus = machine_->bus();
    for (const auto& [address, bytes] : std::exchange(dirtyRam_, {})) {
        std::memset(bus.ram().modify(address, bytes).data(), kHlt, bytes);
    }
    for (const RamValue& ram : test_->initial.ram) {
        bus.copyToGuest(ram.address, ram.bytes);
        dirtyRam_.emplace_back(ram.address, ram.bytes.size());
    }
}

void Runner::writeInitialState() {
    isRealMode_ ? writeRealModeRam() : writeUserRam();
    for (const RegisterValue& each : test_->initial.registers) {
        machine_->cpu().writeRegister(find(each.name, each.value).index, each.value);
    }
}

void Runner::load(const Test& test) {
    test_ = &test;
    machine_->boot();
}

Outcome Runner::advance(u64 maxSteps) {
    const u64 stride = steps_ ? 1 : maxSteps;
    Outcome outcome = Outcome::StepsDone;
    for (u64 done = 0; done < maxSteps && outcome == Outcome::StepsDone && !exception_; done += stride) {
        outcome = machine_->executor().run(machine_->cpu(), stride);
    }
    return outcome;
}

std::optional<std::string> Runner::runToEndOfCode() {
    emu::Executor& executor = machine_->executor();
    emu::Cpu& cpu = machine_->cpu();
    // Moving a breakpoint drops every cache, which costs more than a test.
    if (const u64 end = BareBoard::kRamBase + test_->code.size(); std::exchange(breakpoint_, end) != end) {
        executor.setBreakpoints({end});
    }
    exception_.reset();
    cpu.exceptions().listen([&](const emu::ExceptionRecord& record) {
        exception_ = exception_.value_or(record);
        executor.requestStop();
    });
    const Outcome outcome = advance(kMaxSteps);
    cpu.exceptions().dropLastListener();

    const std::string wanted = test_->exception ? fmt::format("exception {:#x}", *test_->exception) : "none";
    if (exception_) {
        const u64 number = BareBoard::unwind(cpu, *exception_);
        if (number == test_->exception) {
            return std::nullopt;
        }
        return fmt::format("the instruction at {:#x} raised an exception, {:#x} or {}; expected {}", cpu.pc(),
                           number, cpu.inspector().nameOf(*exception_), wanted);
    }
    if (outcome != Outcome::Breakpoint) {
        return fmt::format("did not reach the end of its code within {} steps; pc is {:#x}", kMaxSteps,
                           cpu.pc());
    }
    return test_->exception ? std::optional{fmt::format("expected {}, and none was raised", wanted)}
                            : std::nullopt;
}

std::optional<std::string> Runner::runInRealMode() {
    constexpr u64 kLongestRepeat = 0x1'0002;
    emu::Executor& executor = machine_->executor();
    emu::Cpu& cpu = machine_->cpu();
    if (test_->ending == Test::Ending::Halt) {
        advance(kLongestRepeat);
        return cpu.isIdle() ? std::nullopt
                            : std::optional{fmt::format("did not reach a HLT; pc is {:#x}", cpu.pc())};
    }
    const u64 start = cpu.pc();
    for (u64 steps = test_->ending == Test::Ending::OneStep ? 1 : kLongestRepeat;
         steps > 0 && cpu.pc() == start; --steps) {
        executor.run(cpu, 1);
    }
    return std::nullopt;
}

void Runner::compareRegisters(std::vector<std::string>& problems) const {
    for (const RegisterValue& expected : test_->expected.registers) {
        const Register found = find(expected.name, expected.value);
        const ir::Bits actual = machine_->cpu().readRegister(found.index).truncated(found.bits);
        const std::optional<ir::Bits>& mask = expected.mask;
        if (mask ? masked(actual, *mask) != masked(expected.value, *mask) : actual != expected.value) {
            problems.push_back(fmt::format("{}: expected {}, actual {}{}", expected.name,
                                           toHex(expected.value, found.bits), toHex(actual, found.bits),
                                           mask ? ", under mask " + toHex(*mask, found.bits) : ""));
        }
    }
}

void Runner::compareRam(std::vector<std::string>& problems) const {
    constexpr std::size_t kBytesShown = 32;
    for (const RamValue& expected : test_->expected.ram) {
        std::vector<u8> actual(expected.bytes.size());
        machine_->bus().copyFromGuest(expected.address, actual);
        const auto differs = [&](std::size_t index) {
            return ((actual[index] ^ expected.bytes[index]) & expected.mask) != 0;
        };
        std::size_t first = 0;
        while (first < actual.size() && !differs(first)) {
            ++first;
        }
        std::size_t count = std::min(kBytesShown, actual.size() - first);
        while (count != 0 && !differs(first + count - 1)) {
            --count;
        }
        if (count != 0) {
            problems.push_back(
                fmt::format("ram at {:#x}: expected {:02x}, actual {:02x}{}", expected.address + first,
                            fmt::join(std::span(expected.bytes).subspan(first, count), ""),
                            fmt::join(std::span(actual).subspan(first, count), ""),
                            expected.mask == 0xff ? "" : fmt::format(", under mask {:02x}", expected.mask)));
        }
    }
}

std::vector<std::string> Runner::run(const Test& test) {
    for (const RegisterValue& expected : test.expected.registers) {
        find(expected.name, expected.value);
        find(expected.name, expected.mask.value_or(ir::Bits{}));
    }
    load(test);
    const u64 entriesBefore = machine_->executor().stats().generatedEntries;
    std::vector<std::string> problems;
    try {
        if (std::optional<std::string> problem = isRealMode_ ? runInRealMode() : runToEndOfCode()) {
            problems.push_back(std::move(*problem));
        } else if (engine_ == emu::Engine::Jit &&
                   machine_->executor().stats().generatedEntries == entriesBefore) {
            problems.emplace_back("no generated code ran");
        } else {
            compareRegisters(problems);
            compareRam(problems);
        }
    } catch (const std::logic_error& error) {
        problems.push_back(fmt::format("internal error: {}", error.what()));  // From the IR checker.
    }
    if (isRealMode_ && !problems.empty()) {
        dirtyRam_.emplace_back(0, kRealModeReach);  // It may have written anywhere.
    }
    return problems;
}

std::vector<std::string> Runner::disassemble(const Test& test) {
    constexpr std::size_t kMostLines = 16;
    load(test);
    const emu::Inspector& inspector = machine_->cpu().inspector();
    emu::CodeLocation location = inspector.location();
    location.pc = isRealMode_ ? location.pc : BareBoard::kRamBase;
    std::vector<std::string> lines;
    for (std::span<const u8> code = test.code; !code.empty();) {
        if (lines.size() == kMostLines) {
            lines.push_back(fmt::format("and {} more bytes", code.size()));
            break;
        }
        const emu::Disassembly instruction = inspector.disassemble(code, location);
        const std::size_t length = std::min<std::size_t>(instruction.length, code.size());
        lines.push_back(fmt::format("{}  {:<16}  {}", inspector.locationText(location),
                                    fmt::format("{:02x}", fmt::join(code.first(length), "")),
                                    instruction.text));
        code = code.subspan(length);
        instruction.advance(location);
    }
    return lines;
}

}  // namespace glassbox::conform
