#include "tests/differential/x86_system/subject.h"

#include <algorithm>
#include <cstring>

#include "cpu/x86/system/control.h"

namespace glassbox::x86::system_fuzz {
namespace {

constexpr std::size_t kCodeCacheBytes = 8 << 20;
constexpr unsigned kMostEvents = 7;  // More may be exceptions that raise each other for ever.

// Calls `pair` with each plain register of ours and its place in Registers.
template <typename Pair>
void pairRegisters(State& state, Registers& registers, Pair pair) {
    pair(state.gpr, registers.gpr);
    pair(state.cr0, registers.cr0);
    pair(state.cr2, registers.cr2);
    pair(state.cr3, registers.cr3);
    pair(state.cr4, registers.cr4);
    pair(state.efer, registers.efer);
    pair(state.dr6, registers.dr6);
    pair(state.dr7, registers.dr7);
    pair(state.breakpoints, registers.breakpoints);
    pair(state.msrs.sysenterCs, registers.msrs.sysenterCs);
    pair(state.msrs.sysenterEsp, registers.msrs.sysenterEsp);
    pair(state.msrs.sysenterEip, registers.msrs.sysenterEip);
    pair(state.msrs.pat, registers.msrs.pat);
    pair(state.msrs.star, registers.msrs.star);
    pair(state.msrs.lstar, registers.msrs.lstar);
    pair(state.msrs.cstar, registers.msrs.cstar);
    pair(state.msrs.fmask, registers.msrs.fmask);
    pair(state.msrs.tscAux, registers.msrs.tscAux);
    pair(state.kernelGsBase, registers.msrs.kernelGsBase);
    pair(state.gdt.base, registers.segments[Gdtr].base);
    pair(state.gdt.limit, registers.segments[Gdtr].limit);
    pair(state.idt.base, registers.segments[Idtr].base);
    pair(state.idt.limit, registers.segments[Idtr].limit);
}

constexpr std::array<unsigned, 8> kCachedSegments{Es, Cs, Ss, Ds, Fs, Gs, Ldtr, Tr};

Segment& segmentOf(State& state, unsigned id) {
    if (id < kSegmentCount) {
        return state.segments[id];
    }
    return id == Ldtr ? state.ldt : state.task;
}

u64 wordAt(const emu::Ram& ram, u64 address) {
    u64 word = 0;
    std::memcpy(&word, ram.view(address, sizeof word).data(), sizeof word);
    return word;
}

void setWord(emu::Ram& ram, u64 address, u64 word) {
    std::memcpy(ram.modify(address, sizeof word).data(), &word, sizeof word);
}

}  // namespace

Subject::Subject(const Model& model, emu::Engine engine)
    : cpu_(model, clock_, bus_),
      executor_(bus_, {.engine = engine, .compileAfter = 0, .codeCacheBytes = kCodeCacheBytes}) {
    bus_.mapRam(0, kArenaBytes);
    bus_.mapDevice(kArenaBytes, lowMask(model.physicalAddressBits()), *this);
    for (u64 address = 0; address < kArenaBytes; address += sizeof(u64)) {
        setWord(ram_, address, kFiller);
    }
    cpu_.connect(*this);
    cpu_.exceptions().listen([this](const emu::ExceptionRecord& event) { note(event); });
}

void Subject::flip(const Case& c) {
    for (const Change& change : c.memory) {
        setWord(ram_, change.address, wordAt(ram_, change.address) ^ change.flipped);
    }
}

void Subject::load(const Case& c) {
    flip(c);
    cpu_.reset();
    State& state = cpu_.state();
    Registers registers = c.registers;
    pairRegisters(state, registers, [](auto& ours, const auto& given) { ours = given; });
    for (const unsigned id : kCachedSegments) {
        const CachedSegment& given = registers.segments[id];
        segmentOf(state, id) = Segment::make(given.selector, given.base, given.limit, given.attributes);
    }
    state.cpl = registers.cpl();
    writeCr3(cpu_, registers.cr3);  // For the PDPTEs.
    cpu_.setFlags(registers.rflags);
    cpu_.setPc(cpu_.linearCodeAddress(registers.rip));
    cpu_.intrInput().set(c.signal == Signal::Interrupt);
    cpu_.events().nmiPending = c.signal == Signal::Nmi;
    trial_ = {};
    hasStrayed_ = false;
}

Outcome Subject::unload(const Case& c) {
    Outcome outcome;
    State& state = cpu_.state();
    Registers& registers = outcome.registers;
    pairRegisters(state, registers, [](const auto& ours, auto& found) { found = ours; });
    for (const unsigned id : kCachedSegments) {
        const Segment& ours = segmentOf(state, id);
        registers.segments[id] = {ours.selector, ours.attributes, ours.limit, ours.base};
    }
    registers.rflags = cpu_.flags();
    registers.rip = cpu_.ip();
    forgetUnusableSegments(registers);
    flip(c);
    for (u32 address = 0; address < kArenaBytes; address += sizeof(u64)) {
        if (const u64 flipped = wordAt(ram_, address) ^ kFiller; flipped != 0) {
            outcome.memory.push_back({address, flipped});
            setWord(ram_, address, kFiller);
        }
    }
    return cpu_.events().activity == EventState::Activity::ShutDown ? Outcome{.ending = Ending::Shutdown}
                                                                    : outcome;
}

// A walk that finds its last entry present and yet says "not present" has looked for a table outside the
// arena.
void Subject::note(const emu::ExceptionRecord& event) {
    trial_.events.push_back(event);
    trial_.hasEnteredUserHandler |= event.wasDelivered && cpu_.state().cpl == 3;
    // The bus gives all ones for PDPTEs outside the arena, without a call.
    hasStrayed_ |=
        std::string_view{event.reason.format}.starts_with("the PDPTE") && event.reason.values[0] == ~u64{0};
    if (event.code == static_cast<u32>(Exception::PageFault) && !bitSet(event.detail, 0)) {
        emu::PageWalk walk{bus_};
        cpu_.walkFreely(event.address, walk);
        const State& state = cpu_.state();
        const bool usesPdptes = (state.cr4 & cr4::kPae) != 0 && !state.isLongMode();
        if (walk.descriptors().empty()) {
            hasStrayed_ |= !usesPdptes || bitSet(state.pdptes[bitField(event.address, 30, 2)], 0);
        } else {
            hasStrayed_ |= bitSet(walk.valueOf(walk.descriptors().back()), 0);
        }
    }
}

std::optional<u64> Subject::physicalOf(u64 address) const {
    emu::PageWalk walk{bus_};
    const emu::Mapping mapping = cpu_.walkFreely(cpu_.jumpDestination(address), walk);
    return mapping.faultCode == 0 ? std::optional{mapping.physical} : std::nullopt;
}

// At an odd address the filler is an undefined instruction. Where nothing is mapped, nothing runs.
bool Subject::isAtKnownCode(const Case& c) const {
    const auto isFiller = [&](std::optional<u64> place) {
        return !place ||
               (*place < kArenaBytes && ram_.view(*place, 1)[0] == bitField(kFiller, *place % 2 * 8, 8));
    };
    constexpr u64 kLongestCode = 20;
    if (!cpu_.state().is64Bit() && cpu_.ip() + kLongestCode > UINT32_MAX) {
        return false;  // What EIP does at 4 GiB is model-specific. Intel SDM vol. 3, 5.3.
    }
    const std::optional<u64> first = physicalOf(cpu_.pc());
    if (first && std::ranges::count(c.instructionAddresses, *first) != 0) {
        return std::ranges::equal(ram_.view(c.instructionAddresses.front(), c.code.size()), c.code);
    }
    return isFiller(first) && isFiller(physicalOf(cpu_.pc() + 1));
}

bool Subject::comesToRest(const Case& c) {
    const auto position = [&] {
        return std::tuple{cpu_.pc(), cpu_.flags(), cpu_.state().gpr, trial_.events.size()};
    };
    unsigned stillSteps = 0;  // A trap or an interrupt can follow the first.
    for (unsigned step = 0; step < kMostSteps && isAtKnownCode(c); ++step) {
        const auto before = position();
        trial_.flagsSeen |= cpu_.flags();
        executor_.run(cpu_, 1);
        trial_.flagsSeen |= cpu_.flags();
        trial_.hasSwitchedTasks |=
            !cpu_.state().isLongMode() && cpu_.state().task.base != c.registers.segments[Tr].base;
        if (cpu_.events().activity == EventState::Activity::Halted && (cpu_.flags() & rflags::kTf) != 0) {
            return false;  // A single step over HLT can hang Bochs.
        }
        stillSteps = position() == before ? stillSteps + 1 : 0;
        if (stillSteps == 2 || cpu_.isIdle()) {
            trial_.hasHalted = cpu_.events().activity == EventState::Activity::Halted;
            trial_.steps = stillSteps == 2 ? step : step + 1;
            return true;
        }
    }
    return false;
}

std::optional<Trial> Subject::explore(const Case& c) {
    load(c);
    const bool isFit = comesToRest(c) && !hasStrayed_ && trial_.events.size() <= kMostEvents;
    trial_.outcome = unload(c);
    return isFit ? std::optional{std::move(trial_)} : std::nullopt;
}

Outcome Subject::run(const Case& c, unsigned steps) {
    load(c);
    // comesToRest() goes on through what looks like a loop of exceptions, so this must too.
    const u64 end = cpu_.steps() + steps;
    while (executor_.run(cpu_, end - cpu_.steps()) == emu::Executor::Outcome::ExceptionLoop) {
    }
    return unload(c);
}

}  // namespace glassbox::x86::system_fuzz
