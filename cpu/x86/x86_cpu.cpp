// Reset and inputs. X86Cpu's other parts are in events.cpp, svm/events.cpp, paging.cpp, memory_faults.cpp and
// registers.cpp.

#include "cpu/x86/x86_cpu.h"

#include <Zydis/Zydis.h>
#include <fmt/core.h>
#include <utility>

#include "cpu/x86/decoder.h"
#include "cpu/x86/inspect/x86_inspector.h"
#include "cpu/x86/system/control.h"
#include "cpu/x86/system/descriptor.h"
#include "ir/hash.h"

namespace glassbox::x86 {

X86Cpu::X86Cpu(const Model& model, emu::Clock& clock, emu::Bus& bus)
    : Cpu(clock),
      model_(model),
      bus_(bus),
      layout_(makeStateLayout()),
      decoder_(std::make_unique<Decoder>(model_)),
      inspector_(std::make_unique<X86Inspector>(*this, *decoder_)),
      registers_(nameRegisters()),
      napEnd_(clock,
              [this] {
                  setFromOutside(events_.activity,
                                 events_.isNapping() ? EventState::Activity::Running : events_.activity);
              }),
      state_(*new (context().state.data()) State{.ignoresX87Errors = true}) {
    for (const NamedRegister& each : registers_) {
        registerInfos_.push_back({each.name, each.bits});
    }
}

X86Cpu::~X86Cpu() = default;

emu::IrqLine X86Cpu::intrInput() {
    return emu::IrqLine{[this](bool level) {
        setFromOutside(state_.raisedLines, level && apic_ != nullptr ? rflags::kIf : 0);
    }};
}

emu::IrqLine X86Cpu::nmiInput() {
    return emu::IrqLine{[this](bool level) {
        setFromOutside(events_.nmiPending, events_.nmiPending || (level && !events_.nmiLevel));
        events_.nmiLevel = level;
    }};
}

emu::IrqLine X86Cpu::a20Input() {
    return emu::IrqLine{[this](bool level) { setFromOutside(a20_, level); }};
}

emu::IrqLine X86Cpu::ignoreX87ErrorInput() {
    return emu::IrqLine{[this](bool level) { setFromOutside(state_.ignoresX87Errors, level); }};
}

emu::Nanoseconds X86Cpu::timeOfTimestamp(u64 value) const {
    const u64 now = timestamp() - (state_.svm.isGuest ? state_.svm.tscOffset : 0);
    const u64 ticks = value > now ? value - now : 0;
    const auto room = static_cast<u64>((emu::kNever - clock().now()).count());
    return clock().now() + emu::Nanoseconds{std::min(ticks, room)};
}

// Intel SDM vol. 3, table 10-1.
void X86Cpu::reset() {
    constexpr u64 kDefaultPat = 0x0007'0406'0007'0406;
    constexpr u64 kFastStringsAndNoTracing = 0x1801;
    const auto systemSegment = [](SystemType type) {
        return Segment::make(0, 0, UINT16_MAX, attribute::kPresent | static_cast<u16>(type));
    };
    state_ = State{
        .raisedLines = state_.raisedLines,
        .stiShadow = ~u64{0},
        .ignoresX87Errors = state_.ignoresX87Errors,
        .ldt = systemSegment(SystemType::Ldt),
        .task = systemSegment(SystemType::BusyTss),
        .gdt = {0, UINT16_MAX},
        .idt = {0, UINT16_MAX},
        .cr0 = cr0::kCd | cr0::kNw | cr0::kEt,
        .xcr0 = xcr0::kX87,
        .dr6 = dr6::kAlwaysSet,
        .dr7 = dr7::kAlwaysSet,
        .tscOffset = static_cast<u64>(-clock().now().count()),
        .msrs = {.pat = kDefaultPat, .miscEnable = kFastStringsAndNoTracing},
    };
    state_.gpr[Rdx] = model_.signature;
    state_.segments.fill(Segment::make(0, 0, UINT16_MAX, attribute::kPlainData));
    state_.segments[Cs] = Segment::make(0xf000, 0xffff'0000, UINT16_MAX, attribute::kPlainData);
    events_ = {.nmiLevel = events_.nmiLevel};
    napEnd_.cancel();
    setPc(linearCodeAddress(0xfff0));
    noteTlbContext();
    noteInvalidation({});
}

void X86Cpu::signalInit() {
    recall();
    events_.initPending = true;
    events_.startUpPending = false;
}

void X86Cpu::signalStartUp(u8 page) {
    recall();
    const bool isWaiting = events_.initPending || events_.activity == EventState::Activity::AwaitingStartUp;
    if (isWaiting && !std::exchange(events_.startUpPending, true)) {
        events_.startUpPage = page;
    }
}

// The same table says what INIT leaves as it is.
void X86Cpu::takeSignal() {
    if (!events_.initPending) {
        state_.segments[Cs] = Segment::make(events_.startUpPage << 8, events_.startUpPage << ir::kPageShift,
                                            UINT16_MAX, attribute::kPlainData);
        events_ = {.nmiLevel = events_.nmiLevel, .smiPending = events_.smiPending};
        return setPc(linearCodeAddress(0));
    }
    if (exitsBetween(svm::ExitCode::Init)) {
        return;
    }
    const State old = state_;
    const EventState signals = events_;
    reset();
    state_.cr0 &= old.cr0 | ~(cr0::kCd | cr0::kNw);
    state_.simd = old.simd;
    state_.xcr0 = old.xcr0;
    state_.tscOffset = old.tscOffset - (old.svm.isGuest ? old.svm.tscOffset : 0);
    state_.pkru = old.pkru;
    state_.pkrs = old.pkrs;
    state_.amdDecoderConfig = old.amdDecoderConfig;
    state_.smm.base = old.smm.base;
    state_.svm.controlMsr = old.svm.controlMsr;
    state_.svm.hostSaveAddress = old.svm.hostSaveAddress;
    events_.smiPending = signals.smiPending;
    state_.msrs = old.msrs;
    awaitStartUp();
    if (signals.startUpPending) {
        signalStartUp(signals.startUpPage);
    }
}

void X86Cpu::resetToFlatUserMode(u64 entry, u64 tableAddress) {
    constexpr unsigned kEntries = 512;
    constexpr u64 kOpenTable = 0x27;     // Present, writable, user and accessed.
    constexpr u64 kOpenGigabyte = 0xe7;  // Dirty and a page, too.
    std::array<u64, kFlatTableBytes / sizeof(u64)> tables{(tableAddress + ir::kPageSize) | kOpenTable};
    for (u64 index = 0; index < kEntries; ++index) {
        tables[kEntries + index] = index << 30 | kOpenGigabyte;
    }
    bus_.copyToGuest(tableAddress, {reinterpret_cast<const u8*>(tables.data()), sizeof tables});

    reset();
    state_.gpr = {};
    state_.simd.initialise();
    state_.idt = state_.gdt = {};
    state_.cr0 = cr0::kPe | cr0::kMp | cr0::kEt | cr0::kNe | cr0::kWp | cr0::kAm | cr0::kPg;
    state_.cr3 = tableAddress;
    state_.cr4 =
        supportedCr4(model_) & (cr4::kPae | cr4::kOsFxsr | cr4::kOsXmmExcpt | cr4::kFsGsBase | cr4::kOsXsave);
    state_.efer = efer::kLme | efer::kLma;
    state_.xcr0 = supportedXcr0(model_) & ~xcr0::kPkru;
    state_.cpl = 3;
    state_.segments.fill({});
    state_.segments[Cs] = Segment::flat(0x33, attribute::kPlainCode | attribute::kLong, 3);
    state_.segments[Ss] = Segment::flat(0x2b, attribute::kPlainData | attribute::kBig, 3);
    setPc(entry);
}

std::string X86Cpu::translationTraits() const {
    std::string text =
        fmt::format("x86 {} {:x} vendor={} errata={} zydis={:x} features=", model_.name, model_.signature,
                    static_cast<int>(model_.vendor), model_.hasErrata, ZydisGetVersion());
    for (const FeatureInfo& each : kFeatures) {
        text += model_.has(each.feature) ? '1' : '0';
    }
    return text;
}

unsigned X86Cpu::lift(emu::Lifter& lifter) const { return decoder_->lift(lifter); }

void X86Cpu::setFlags(u32 value) {
    state_.setFlags(value);
    state_.isRepeating = false;
    events_.resumeFlagAt = (value & rflags::kRf) != 0 ? steps() : EventState::kNever;
}

// MWAIT may end for reasons of the CPU's own, so its caller looks at the monitored bytes again. Ours ends
// soon enough that no store has to be watched for. On a lone CPU, only DMA could make one.
void X86Cpu::nap(bool endsAtMaskedInterrupt) {
    using namespace std::chrono_literals;
    events_.activity =
        endsAtMaskedInterrupt ? EventState::Activity::AlertlyNapping : EventState::Activity::Napping;
    napEnd_.fireAt(clock().now() + (hasSiblings() ? 100us : 1000us));
}

u64 X86Cpu::nextRandomNumber() {
    if (randomStream_ != nullptr) {
        return randomStream_->number();
    }
    return scrambled(randomState_ += kGoldenRatio);
}

}  // namespace glassbox::x86
