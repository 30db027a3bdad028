#include "frontend/conform/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "devices/boards/bare.h"
#include "emu/host/file.h"
#include "emu/processor/inspector.h"
#include "emu/processor/value_text.h"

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

std::string Subject::name() const {
    if (engine == emu::Engine::Interpreter) {
        return "interpreter";
    }
    return tier == emu::Tier::Warm ? "jit" : fmt::format("jit, {} tier", emu::rulesOf(tier).name);
}

Runner::Runner(const Test& sample, Subject subject, bool steps)
    : subject_(subject),
      steps_(steps),
      isRealMode_(sample.ending != Test::Ending::EndOfCode),
      machine_(BareBoard{.isa = sample.isa,
                         .masksA20 = sample.wrapsAtMegabyte,
                         .load = [this] { writeInitialState(); },
                         .isPrivileged = sample.isPrivileged}
                   .build({.engine = subject.engine,
                           .compileAfter = 0,
                           .firstTier = subject.tier,
                           .verifyIr = true,
                           .codeCacheBytes = kCodeCacheBytes})) {
    unsigned index = 0;
    for (const emu::RegisterInfo& info : machine_->cpu().registers()) {
        registers_[info.name] = {index++, info.bits};
    }
    if (sample.isa == "x86-16" || sample.isa == "x86-32") {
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
void Runner::writeCaseRam() {
    constexpr u64 kPieceBytes = 256;
    const u64 base = test_->isPrivileged ? 0 : BareBoard::kRamBase;
    std::vector<u8> wanted(test_->isPrivileged ? BareBoard::kPrivilegedRamBytes : BareBoard::kRamBytes);
    std::ranges::copy(test_->code, &wanted[BareBoard::kRamBase - base]);
    for (const RamValue& ram : test_->initial.ram) {
        std::ranges::copy(ram.bytes, wanted.data() + (ram.address - base));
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
    for (const RamValue& ram : test_->expected.ram) {
        dirtyRam_.emplace_back(ram.address, ram.bytes.size());
    }
}

void Runner::writeInitialState() {
    if (isRealMode_) {
        writeRealModeRam();
    } else {
        writeCaseRam();
    }
    for (const RegisterValue& each : test_->initial.registers) {
        machine_->cpu().writeRegister(find(each.name, each.value).index, each.value);
    }
}

void Runner::load(const Test& test) {
    test_ = &test;
    exception_.reset();
    machine_->boot();
}

Outcome Runner::advance(u64 maxSteps) {
    emu::Executor& executor = machine_->executor();
    const u64 stride = steps_ ? 1 : maxSteps;
    Outcome outcome = Outcome::StepsDone;
    for (u64 done = 0; done < maxSteps && outcome == Outcome::StepsDone; done += stride) {
        outcome = isRehearsing_ ? executor.rehearse(machine_->cpu(), stride)
                                : executor.run(machine_->cpu(), stride);
    }
    return outcome;
}

// A user program has no handlers, so its first exception ends it. A privileged one goes on in its handler,
// unless that exception is what it is there to show.
std::optional<std::string> Runner::runCase() {
    emu::Executor& executor = machine_->executor();
    emu::Cpu& cpu = machine_->cpu();
    // Moving a breakpoint drops every cache, which costs more than a test.
    const std::vector<u64> end(test_->steps ? 0 : 1, BareBoard::kRamBase + test_->code.size());
    if (std::exchange(breakpoints_, end) != end) {
        executor.probes().setBreakpoints(end);
    }
    const bool endsAtException = !test_->isPrivileged || (test_->exception && !test_->steps);
    cpu.exceptions().listen([&](const emu::ExceptionRecord& record) {
        exception_ = exception_.value_or(record);
        if (endsAtException) {
            executor.requestStop();
        }
    });
    const Outcome outcome = advance(test_->steps.value_or(Test::kMostSteps));
    cpu.exceptions().dropLastListener();

    if (exception_ && !test_->isPrivileged) {
        BareBoard::unwind(cpu, *exception_);
    }
    const bool hasEnded = (exception_ && endsAtException) ||
                          outcome == (test_->steps ? Outcome::StepsDone : Outcome::Breakpoint);
    const std::string wanted = test_->exception ? fmt::format("exception {:#x}", *test_->exception) : "none";
    const bool takesAnyException = test_->isPrivileged && !test_->exception && hasEnded;
    if (exception_ && !takesAnyException && BareBoard::numberOf(cpu, *exception_) != test_->exception) {
        return fmt::format("the instruction at {:#x} raised an exception, {:#x} or {}; expected {}",
                           exception_->from.pc, BareBoard::numberOf(cpu, *exception_),
                           cpu.inspector().nameOf(*exception_), wanted);
    }
    if (!hasEnded && test_->steps) {
        return fmt::format("halted short of its {} steps; pc is {:#x}", *test_->steps, cpu.pc());
    }
    if (!hasEnded) {
        return fmt::format("did not reach the end of its code within {} steps; pc is {:#x}", Test::kMostSteps,
                           cpu.pc());
    }
    if (test_->exception && !exception_) {
        return fmt::format("expected {}, and none was raised", wanted);
    }
    return std::nullopt;
}

std::optional<std::string> Runner::runInRealMode() {
    constexpr u64 kLongestRepeat = 0x1'0002;
    emu::Cpu& cpu = machine_->cpu();
    if (test_->ending == Test::Ending::Halt) {
        advance(kLongestRepeat);
        return cpu.isIdle() ? std::nullopt
                            : std::optional{fmt::format("did not reach a HLT; pc is {:#x}", cpu.pc())};
    }
    const u64 start = cpu.pc();
    for (u64 steps = test_->ending == Test::Ending::OneStep ? 1 : kLongestRepeat;
         steps > 0 && cpu.pc() == start; --steps) {
        advance(1);
    }
    return std::nullopt;
}

std::optional<std::string> Runner::runLoaded() { return isRealMode_ ? runInRealMode() : runCase(); }

// Generated code hands an instruction to the interpreter if it faults or needs the slow path. Any other step
// in the interpreter would be one that the JIT has not proved.
std::optional<std::string> Runner::checkEngine(const Counters& before) const {
    const emu::ExecutionStats& after = machine_->executor().stats();
    const u64 interpreted = after.interpretedSteps - before.interpretedSteps,
              handedOver = after.replays - before.replays;
    if (subject_.engine != emu::Engine::Jit) {
        return std::nullopt;
    }
    if (after.generatedEntries == before.generatedEntries) {
        return "no generated code ran";
    }
    if (interpreted > handedOver) {
        return fmt::format("the interpreter took {} steps, and generated code handed it only {}", interpreted,
                           handedOver);
    }
    return std::nullopt;
}

std::optional<Runner::Finding> Runner::compare(const RegisterValue& expected, bool wantsMatches) const {
    const Register found = find(expected.name, expected.value);
    const ir::Bits actual = machine_->cpu().readRegister(found.index).truncated(found.bits);
    const std::optional<ir::Bits>& mask = expected.mask;
    const bool differs =
        mask ? masked(actual, *mask) != masked(expected.value, *mask) : actual != expected.value;
    if (!differs && !wantsMatches) {
        return std::nullopt;
    }
    return Finding{expected.name, toHex(expected.value, found.bits), toHex(actual, found.bits),
                   mask ? toHex(*mask, found.bits) : "", differs};
}

// It shows a few bytes, from the first that differs.
std::optional<Runner::Finding> Runner::compare(const RamValue& expected, bool wantsMatches) const {
    constexpr std::size_t kBytesShown = 32;
    std::vector<u8> actual(expected.bytes.size());
    machine_->bus().copyFromGuest(expected.address, actual);
    const auto differsAt = [&](std::size_t index) {
        return ((actual[index] ^ expected.bytes[index]) & expected.mask) != 0;
    };
    std::size_t first = 0;
    while (first < actual.size() && !differsAt(first)) {
        ++first;
    }
    const bool differs = first != actual.size();
    if (!differs && !wantsMatches) {
        return std::nullopt;
    }
    first = differs ? first : 0;
    std::size_t count = std::min(kBytesShown, actual.size() - first);
    while (differs && !differsAt(first + count - 1)) {
        --count;
    }
    const auto shown = [&](std::span<const u8> bytes) {
        return fmt::format("{:02x}", fmt::join(bytes.subspan(first, count), ""));
    };
    return Finding{fmt::format("ram at {:#x}", expected.address + first), shown(expected.bytes),
                   shown(actual), expected.mask == UINT8_MAX ? "" : fmt::format("{:02x}", expected.mask),
                   differs};
}

std::vector<Runner::Finding> Runner::findings(const Test& test, bool wantsMatches) const {
    std::vector<Finding> found;
    const auto add = [&](const auto& expectations) {
        for (const auto& expected : expectations) {
            if (std::optional<Finding> finding = compare(expected, wantsMatches)) {
                found.push_back(std::move(*finding));
            }
        }
    };
    add(test.expected.registers);
    add(test.expected.ram);
    return found;
}

emu::Table Runner::compare(const Test& test) const {
    emu::Table table{.columns = {"", "Expected", "Actual", "", "Mask"}};
    for (const Finding& finding : findings(test, true)) {
        table.rows.push_back(
            {finding.what, finding.expected, finding.actual, finding.differs ? "differs" : "", finding.mask});
    }
    if (test.exception) {
        table.note = fmt::format("The exception {:#x} is expected.", *test.exception);
    }
    return table;
}

std::vector<std::string> Runner::run(const Test& test) {
    for (const RegisterValue& expected : test.expected.registers) {
        find(expected.name, expected.value);
        find(expected.name, expected.mask.value_or(ir::Bits{}));
    }
    std::vector<std::string> problems;
    try {
        // The upper tiers form their regions along the branches that the interpreter has counted.
        if (subject_.engine == emu::Engine::Jit && emu::rulesOf(subject_.tier).mergesRegions) {
            isRehearsing_ = true;
            load(test);
            runLoaded();
        }
        isRehearsing_ = false;
        load(test);
        const emu::ExecutionStats& stats = machine_->executor().stats();
        const Counters before{stats.generatedEntries, stats.interpretedSteps, stats.replays};
        std::optional<std::string> problem = runLoaded();
        if (problem || (problem = checkEngine(before))) {
            problems.push_back(std::move(*problem));
        } else {
            for (const Finding& finding : findings(test, false)) {
                problems.push_back(fmt::format("{}: expected {}, actual {}{}{}", finding.what,
                                               finding.expected, finding.actual,
                                               finding.mask.empty() ? "" : ", under mask ", finding.mask));
            }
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
