#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cpu/x86/fault.h"
#include "cpu/x86/local_apic.h"
#include "cpu/x86/model.h"
#include "cpu/x86/names.h"
#include "cpu/x86/state.h"
#include "cpu/x86/system/interrupt.h"
#include "emu/base/random_stream.h"
#include "emu/bus/dma_limit.h"
#include "emu/bus/irq_line.h"
#include "emu/processor/cpu.h"

namespace glassbox::x86 {

class Decoder;

// What decides which event comes between two steps. A condition that lasts for one step is kept as the
// count of steps at which it holds, so that nothing has to clear it.
struct EventState {
    static constexpr u64 kNever = ~u64{0};
    // Frozen is as Halted, but before an x87 instruction, and IGNNE# ends it too. Napping is MWAIT's, which
    // time ends too, and AlertlyNapping even a masked interrupt.
    enum class Activity : u8 { Running, Halted, ShutDown, AwaitingStartUp, Frozen, Napping, AlertlyNapping };

    u64 stiShadowAt = kNever;
    u64 stackShadowAt = kNever;  // After MOV SS, which holds off debug exceptions too.
    u64 resumeFlagAt = kNever;   // RFLAGS.RF
    u64 singleStepAt = kNever;
    u64 debugTraps = 0;  // Bits for DR6, of a #DB that is due.
    Activity activity = Activity::Running;
    bool nmiLevel = false;
    bool nmiPending = false;
    bool nmiBlocked = false;
    bool initPending = false;
    bool startUpPending = false;
    u8 startUpPage = 0;
    bool smiPending = false;
    bool isMonitoring = false;

    bool isNapping() const { return activity >= Activity::Napping; }
};

// An x86 processor. It is shut down until it is reset.
class X86Cpu final : public emu::Cpu {
public:
    static constexpr u64 kTscFrequency = 1'000'000'000;  // One tick for each nanosecond of the clock.
    static constexpr u64 kFlatTableBytes = 8192;
    // In place of a vector, in an ExceptionRecord.
    static constexpr u32 kSyscallCode = 0x100, kSysenterCode = 0x101, kSmiCode = 0x102;
    static constexpr u32 kVmExitCode = 0x103;  // The record's detail is then the svm::ExitCode.
    // What a board maps at an address with this bit hides, in SMM, what is at the address without it.
    static constexpr u64 kSmmSpace = emu::kDmaLimit;

    X86Cpu(const Model& model, emu::Clock& clock, emu::Bus& bus);
    ~X86Cpu() override;

    // For the board.
    const Model& model() const { return model_; }
    // Without one, the CPU has no APIC and ignores INTR.
    void connect(LocalApic& apic) { apic_ = &apic; }
    emu::IrqLine intrInput();
    emu::IrqLine nmiInput();  // A rising edge counts.
    emu::IrqLine a20Input();  // High, as it is at first, lets address bit 20 through.
    // FERR# and IGNNE#, which report x87 errors while CR0.NE is clear. High means asserted, as IGNNE# is at
    // first.
    void connectX87Error(emu::IrqLine line) { x87Error_ = std::move(line); }
    emu::IrqLine ignoreX87ErrorInput();
    // The CPU has shut down, and idles until it is reset. The handler must not reset it on the spot.
    void onTripleFault(std::function<void()> handler) { tripleFault_ = std::move(handler); }
    // The sequence that RDRAND gives follows from this. A reset keeps it.
    // Random numbers come from the stream if there is one, and otherwise follow from the seed.
    void drawRandomNumbersFrom(emu::RandomStream* stream) { randomStream_ = stream; }
    void seedRandomNumbers(u64 seed) { randomState_ = seed; }
    u64 timestamp() const { return clock().now().count() + state_.tscOffset; }
    // When the TSC reaches this value: now if it has already, and emu::kNever if the clock ends first.
    emu::Nanoseconds timeOfTimestamp(u64 value) const;
    // To the reset vector, in real mode.
    void reset();
    // For any but the bootstrap processor: after a reset or an INIT it idles until a start-up message names
    // the page to run from. Taking either signal is a step.
    void awaitStartUp() { events_.activity = EventState::Activity::AwaitingStartUp; }
    void signalInit();
    void signalSmi() { setFromOutside(events_.smiPending, !model_.hasErrata); }
    void signalStartUp(u8 page);
    // Resets into what an operating system gives a program: 64-bit mode at CPL 3, every extension but
    // protection keys enabled, and 512 GiB mapped one to one. It writes kFlatTableBytes of page tables to RAM
    // at `tableAddress`. There is no IDT, so any exception is a triple fault.
    void resetToFlatUserMode(u64 entry, u64 tableAddress);
    // The exception with which the latest triple fault began.
    const Fault& fatalFault() const { return fatalFault_; }

    const ir::StateLayout& layout() const override { return layout_; }
    unsigned instructionAlignmentLog2() const override { return 0; }
    emu::CodeKey codeKey() const override { return std::bit_cast<emu::CodeKey>(state_.mode()); }
    emu::CodeSpace codeSpaceOf(emu::CodeKey key) const override { return {key}; }
    std::string translationTraits() const override;
    unsigned lift(emu::Lifter& lifter) const override;

    emu::AddressSpaces addressSpaces() const override;
    emu::Mapping walk(u64 address, emu::Intent intent, bool otherPrivilege,
                      emu::PageWalk& tables) const override;
    bool leavesAlone(std::span<const u64> descriptors) const override;
    bool suitsStrictMemory(const ir::Access& access) const override;
    emu::TlbContext tlbContext() const override;
    u64 jumpDestination(u64 target) const override { return state_.is64Bit() ? target : target & UINT32_MAX; }

    void memoryFault(const emu::MemoryFault& fault) override;
    void trap(u64 code, u64 detail) override;
    void deliverException() override;
    bool takeInterrupt() override;
    bool isIdle() const override;

    // rax-r15, rip, rflags; es-gs, ldtr and tr, each with NAME_base, NAME_limit and NAME_attributes;
    // gdtr_base, gdtr_limit and the same for idtr; cr0, cr2-cr4, efer, xcr0, dr0-dr3, dr6, dr7,
    // kernel_gs_base; the x87 and vector registers; cpl, pdpte0-pdpte3, pkru, smbase, gif, and some MSRs as
    // msr_NAME.
    std::span<const emu::RegisterInfo> registers() const override { return registerInfos_; }
    ir::Bits readRegister(unsigned index) const override { return registers_[index].read(*this); }
    void writeRegister(unsigned index, const ir::Bits& value) override {
        registers_[index].write(*this, value);
    }

    const emu::Inspector& inspector() const override { return *inspector_; }
    void visitState(emu::StateVisitor& v) override;

    // For helpers.
    static X86Cpu& running(ir::Context& context) { return static_cast<X86Cpu&>(Cpu::running(context)); }
    State& state() { return state_; }
    const State& state() const { return state_; }
    EventState& events() { return events_; }
    emu::Bus& bus() const { return bus_; }
    LocalApic* apic() const { return apic_; }
    // The offset in CS of pc().
    u64 ip() const { return state_.is64Bit() ? pc() : (pc() - state_.segments[Cs].base) & UINT32_MAX; }
    u64 linearCodeAddress(u64 ip) const {
        return state_.is64Bit() ? ip : (state_.segments[Cs].base + ip) & UINT32_MAX;
    }
    // With RF. During an instruction RF reads as clear, and what is set holds for the next one.
    u32 flags() const { return state_.flags() | (hasResumeFlag() ? rflags::kRf : 0); }
    void setFlags(u32 value);
    bool isInterruptDue() const { return isIntrDue() || isNmiDue() || isVirtualInterruptDue() || isSmiDue(); }
    u64 nextRandomNumber();
    // As the kernel would read it, were there no SMAP.
    emu::Mapping walkFreely(u64 address, emu::PageWalk& tables) const;
    // With the tables of the latest guest.
    emu::Mapping walkNestedTables(u64 guestPhysical, emu::PageWalk& tables) const;
    emu::CodeLocation location() const;
    // Of an event that is about to be delivered.
    emu::ExceptionRecord recordOf(emu::ExceptionRecord::Kind kind, u32 code);
    // Once the CPU has entered the handler, at that address.
    void noteDelivery(emu::ExceptionRecord& record, u64 handler);
    void saveInstructionIn(emu::ExceptionRecord& record) const { saveInstruction(record, bus_); }
    // As at a triple fault, which began with that one.
    void shutDown(const Fault& origin);
    // MWAIT
    void nap(bool endsAtMaskedInterrupt);
    // Abandons the instruction that called the helper.
    void abandon(const Fault& fault);
    // Abandons the instruction that called the helper, if it has a breakpoint that counts.
    void heedInstructionBreakpoint();
    // What the latest memoryFault() noted.
    const Fault& pendingFault() const { return pendingFault_; }

private:
    static std::vector<NamedRegister> nameRegisters();
    bool hasResumeFlag() const { return events_.resumeFlagAt == steps() || state_.isRepeating; }
    bool isNmiDue() const { return events_.nmiPending && !events_.nmiBlocked && state_.svm.gif; }
    bool isIntrDue() const {
        return state_.raisedLines != 0 && state_.svm.gif &&
               (state_.raisedLines &
                (state_.svm.masksVirtually() ? state_.svm.host.rflags : state_.systemFlags)) != 0;
    }
    bool isVirtualInterruptDue() const {
        return state_.svm.isGuest && state_.svm.gif && (state_.svm.virtualLines & state_.systemFlags) != 0;
    }
    bool heedsSignals() const { return state_.svm.gif && !state_.smm.isActive; }
    bool isSmiDue() const { return events_.smiPending && heedsSignals(); }
    bool isSignalled() const { return (events_.initPending || events_.startUpPending) && heedsSignals(); }
    bool isInStiShadow();
    template <typename Field>
    void setFromOutside(Field& field, std::type_identity_t<Field> value) {
        if (field != value) {
            recall();
            field = value;
        }
    }
    void takeSignal();
    void freeze();
    void reviewX87Error();
    Event eventBetween(u8 vector, Event::Source source) const;
    Event debugException(u64 causes);
    std::optional<Event> instructionBreakpoint();
    void noteInstructionBreakpoint(u64 step);
    std::optional<Event> nextEvent(bool isInStackShadow);
    Event eventOf(const Fault& fault);
    emu::ExceptionRecord recordOf(const Event& event);
    u64 stackAddress() const;
    void deliver(Event event);
    // svm/events.cpp
    bool takeSystemEvent(bool isInStackShadow);
    bool exitsBetween(svm::ExitCode code);
    bool exitsFor(const Fault& fault, svm::EventInfo interrupted, bool resumes, bool isShadowed);
    bool exitsForInstruction(const Fault& fault);
    Event injectedEvent();

    const Model model_;
    emu::Bus& bus_;
    const ir::StateLayout layout_;
    const std::unique_ptr<const Decoder> decoder_;
    const std::unique_ptr<const emu::Inspector> inspector_;
    const std::vector<NamedRegister> registers_;
    std::vector<emu::RegisterInfo> registerInfos_;
    LocalApic* apic_ = nullptr;
    std::function<void()> tripleFault_;
    emu::IrqLine x87Error_;
    emu::Timer napEnd_;

    State& state_;
    EventState events_{.activity = EventState::Activity::ShutDown};
    bool a20_ = true;
    bool signalsX87Error_ = false;
    u64 randomState_ = 0;
    emu::RandomStream* randomStream_ = nullptr;

    // What has been noted. It is acted on within the same step.
    Fault pendingFault_{};
    bool pendingFreeze_ = false;
    u64 pendingBreakpoints_ = 0;  // As bits of DR6. They come before any fault.
    Fault fatalFault_{};
};

}  // namespace glassbox::x86
