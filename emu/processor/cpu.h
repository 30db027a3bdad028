#pragma once

#include <atomic>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "emu/base/clock.h"
#include "emu/bus/access_cost.h"
#include "emu/processor/branch_history.h"
#include "emu/processor/code_key.h"
#include "emu/processor/exception_history.h"
#include "emu/processor/maintenance.h"
#include "emu/processor/page_walk.h"
#include "emu/processor/usher.h"
#include "ir/bits.h"
#include "ir/context.h"

namespace glassbox::emu {

class Inspector;
class Lifter;

struct MemoryFault {
    enum class Cause : u8 {
        Walk,  // The page walk refused, with `faultCode`.
        Alignment,
        Bus,  // Nothing answers at the physical address.
    };
    Cause cause;
    Intent intent;
    u64 address;  // The first byte that faults.
    u32 faultCode = 0;
    ir::AccessMode mode;
};

struct RegisterInfo {
    std::string name;
    unsigned bits;
};

// Hears of each jump, branch, call and return, on every engine, once the instruction has done all else.
class JumpObserver {
public:
    virtual ~JumpObserver() = default;
    // Returns whether the run must end before the instruction at that address. It may not change the machine.
    virtual bool noteJump(u64 destination) = 0;
};

// A guest processor: its state, its translator and its system architecture. It knows nothing of engines.
class Cpu {
public:
    static constexpr unsigned kMostInAMachine = 64;

    explicit Cpu(Clock& clock) : clock_(clock) { context_.owner = this; }
    Cpu(const Cpu&) = delete;
    Cpu& operator=(const Cpu&) = delete;
    virtual ~Cpu() = default;

    // For helpers: the CPU that is running. The second brings its clock up to the current instruction.
    static Cpu& ownerOf(ir::Context& context) { return *static_cast<Cpu*>(context.owner); }
    static Cpu& running(ir::Context& context) {
        Cpu& cpu = ownerOf(context);
        cpu.settleSteps();
        return cpu;
    }

    ir::Context& context() { return context_; }
    Clock& clock() const { return clock_; }
    u64 pc() const { return context_.pc & ~variantMask_; }
    void setPc(u64 address) { context_.pc = address; }
    u64 steps() const { return steps_; }  // Its own.

    // Turns; see Scheduler. Only a timer, input, a device access or an instruction that leaves may wake a
    // CPU.
    unsigned index() const { return index_; }
    bool hasSiblings() const { return !siblings_.empty(); }
    Nanoseconds turnEnd() const { return turnEnd_; }
    // Its time is up, or it had the machine to itself and another CPU has woken.
    bool mustOfferTurn() const;
    // For helpers. Returns whether another CPU wants the turn, in which case the instruction must leave.
    bool yieldTurn();
    void noteDeviceAccess(const AccessCost& cost);
    // Another CPU has run since this one did, and may have stored anywhere.
    virtual void loseTurn() {}

    // Steps apart; see Crew. They leave the machine's clock alone, and the CPU sees a time of its own.
    void beginStepsApart() { lead_ = lead_.value_or(0); }
    // Returns by how many steps its time has got ahead.
    i64 endStepsApart() { return std::exchange(lead_, std::nullopt).value_or(0); }
    void visitLead(StateVisitor& v) { v("lead", lead_); }
    // Between these two another thread runs it, and nothing else of it may be touched.
    void lend(Usher& usher) { loan_ = Loan{&usher, steps_}; }
    void takeBack();
    bool isLent() const { return loan_.has_value(); }

    // Translation. See CodeKey and CodeSpace.
    virtual const ir::StateLayout& layout() const = 0;
    virtual CodeKey codeKey() const = 0;
    virtual CodeSpace codeSpaceOf(CodeKey key) const = 0;
    CodeSpace codeSpace() const { return codeSpaceOf(codeKey()); }
    // For an instruction of the kind that the CPU runs now. The CPU's state keeps up with each jump's
    // variant.
    virtual u64 codePointerTo(u64 address) const { return address; }
    virtual unsigned instructionAlignmentLog2() const = 0;
    // Names all that a translation depends on, apart from its bytes, its key and hasSiblings().
    virtual std::string translationTraits() const = 0;
    // Translates one instruction, and returns its length in bytes.
    virtual unsigned lift(Lifter& lifter) const = 0;

    // Memory. A walk changes nothing, and raises nothing.
    virtual AddressSpaces addressSpaces() const = 0;
    virtual Mapping walk(u64 address, Intent intent, bool otherPrivilege, PageWalk& tables) const = 0;
    // For AddressSpaceKey::sharesUpperHalf: whether no walk would set a bit in any of these descriptors.
    virtual bool leavesAlone(std::span<const u64> /*descriptors*/) const { return false; }
    // Whether the access may touch a Mapping that is strictlyAligned.
    virtual bool suitsStrictMemory(const ir::Access& access) const = 0;
    // The address that a jump to `target` arrives at, for CPUs that ignore some of its bits.
    virtual u64 jumpDestination(u64 target) const = 0;
    // The same for a load or a store.
    virtual u64 untagged(u64 address) const { return jumpDestination(address); }

    // The caches that a real one would have.
    virtual TlbContext tlbContext() const { return {}; }
    // Empty if the architecture keeps code coherent by itself.
    virtual std::optional<CodeCaches> codeCaches() const { return std::nullopt; }
    void setMaintenanceListener(MaintenanceListener* listener) { maintenance_ = listener; }
    void noteTlbContext() const;
    void noteInvalidation(const TlbInvalidation& invalidation) const;
    void noteCacheOperation(const CacheOperation& operation) const;

    // Exceptions. The first two only note one as pending, for the instruction at pc. A misaligned pc is a
    // MemoryFault too. A helper notes its own, and sets Context::faulted.
    virtual void memoryFault(const MemoryFault& fault) = 0;
    virtual void trap(u64 code, u64 detail) = 0;
    virtual void deliverException() = 0;
    // Enters the handler of an interrupt, if one is pending and unmasked.
    virtual bool takeInterrupt() = 0;
    // Waiting for an interrupt, or switched off. The CPU itself wakes when a line rises.
    virtual bool isIdle() const = 0;

    // Architectural registers by name, as case files and debuggers use them. `index` is into registers().
    virtual std::span<const RegisterInfo> registers() const = 0;
    std::optional<unsigned> findRegister(std::string_view name) const;
    virtual ir::Bits readRegister(unsigned index) const = 0;
    virtual void writeRegister(unsigned index, const ir::Bits& value) = 0;

    // For debuggers.
    virtual const Inspector& inspector() const = 0;
    ExceptionHistory& exceptions() { return exceptions_; }
    const ExceptionHistory& exceptions() const { return exceptions_; }
    BranchHistory& branches() { return branches_; }
    const BranchHistory& branches() const { return branches_; }
    // Translations depend on whether there is one, so they must be dropped after this.
    void setJumpObserver(JumpObserver* observer) { jumpObserver_ = observer; }
    JumpObserver* jumpObserver() const { return jumpObserver_; }

    // An override visits this too.
    virtual void visitState(StateVisitor& v) { v("pc", context_.pc)("steps", steps_); }

    // For the runner. Between these two, Context::pc is a code pointer, while pc() is still an address.
    void beginUsingCodePointer(const CodeSpace& space) {
        if (space.variantMask != 0) {
            variantMask_ = space.variantMask;
            context_.pc = codePointerTo(context_.pc);
        }
    }
    void endUsingCodePointer() { context_.pc &= ~std::exchange(variantMask_, 0); }
    // Allows the engines so many steps, and books the ones that they have taken.
    void grantSteps(i64 most) {
        const i64 steps = stopStep_ > steps_ ? std::min<u64>(most, stopStep_ - steps_) : most;
        context_.budget = settledBudget_ = steps;
        context_.timeOrigin = clock_.now().count();
        context_.stepTime = clock_.pace().count();
        context_.spanAtZeroBudget = (clock_.fraction() + (lead_.value_or(0) + steps) * clock_.pace()).count();
    }
    void settleSteps() {
        const i64 taken = std::exchange(settledBudget_, context_.budget) - context_.budget;
        steps_ += taken - (context_.delayed - std::exchange(settledDelay_, context_.delayed));
        if (lead_) {
            *lead_ += taken;
        } else {
            clock_.countSteps(taken);
        }
    }

protected:
    // From takeInterrupt(), when it returns false: it will be asked again after exactly one step.
    void limitToOneStep() { grantSteps(1); }
    // Likewise, it will be asked again when steps() has that value, if not before.
    void stopAtStep(u64 step) {
        stopStep_ = step;
        grantSteps(context_.budget);
    }
    // For the record of a fault, while pc is still at its instruction.
    void saveInstruction(ExceptionRecord& record, Bus& bus) const;
    // Comes before a device, or another CPU, changes any of its state.
    void recall() const {
        if (loan_) {
            loan_->usher->recall(index_);
        }
    }

private:
    friend class Scheduler;

    struct Loan {
        Usher* usher;
        u64 stepsBefore;
        bool hasLostTurn = false;
    };

    std::optional<Loan> loan_;
    ir::Context context_;
    Clock& clock_;
    unsigned index_ = 0;
    std::vector<const Cpu*> siblings_;
    Nanoseconds turnEnd_ = kNever;
    Nanoseconds turnLostByRead_{0};  // Of a device.
    u64 variantMask_ = 0;
    u64 steps_ = 0;
    u64 stopStep_ = 0;
    i64 settledBudget_ = 0;
    i64 settledDelay_ = 0;
    std::optional<i64> lead_;
    MaintenanceListener* maintenance_ = nullptr;
    ExceptionHistory exceptions_;
    BranchHistory branches_;
    std::atomic<JumpObserver*> jumpObserver_ = nullptr;  // The compiler's thread reads it.
};

}  // namespace glassbox::emu
