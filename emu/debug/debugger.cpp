#include "emu/debug/debugger.h"

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/profiler.h"
#include "emu/debug/text.h"
#include "emu/debug/views.h"

namespace glassbox::emu {

using Cause = RunStop::Cause;

namespace {

// Stepping by lines goes by single steps, and this many take about as long as a slice.
constexpr unsigned kStepsPerAdvance = 500;

}  // namespace

Debugger::Debugger(RunControl& control, SymbolSource symbols, Options options)
    : control_(control),
      machine_(control.machine()),
      symbols_(std::move(symbols)),
      options_(std::move(options)),
      breakpoints_(machine_, symbols_) {
    for (const std::unique_ptr<Cpu>& cpu : machine_.cpus()) {
        cpu->exceptions().listen([this](const ExceptionRecord& record) { noteException(record); });
    }
    machine_.executor().probes().onFetch(std::bind_front(&Debugger::noteFetch, this));
    // A trip through history meets them again, and is not to be stopped.
    machine_.executor().warnings().listen([this](const Warning& warning) {
        if (errand_) {
            breakpoints_.noteWarning(warning);
        }
    });
    if (options_.history != nullptr) {
        const auto setOut = [this] {
            pause();
            beginCommand();
        };
        reverse_.emplace(machine_, *options_.history, breakpoints_, symbols_,
                         ReverseSearch::Listener{setOut, std::bind_front(&Debugger::arrive, this)});
    }
    rememberRegisters();
}

Debugger::~Debugger() {
    for (const std::unique_ptr<Cpu>& cpu : machine_.cpus()) {
        cpu->exceptions().dropLastListener();
    }
    machine_.executor().warnings().dropLastListener();
    machine_.executor().probes().dropLastFetchListener();
    machine_.executor().probes().disarm();
}

ReverseSearch& Debugger::reverse() {
    if (history() == nullptr || !reverse_) {
        throw InputError("no history is kept, so there is no going back");
    }
    return *reverse_;
}

void Debugger::rememberRegisters() {
    previousValues_.resize(machine_.cpus().size());
    for (const std::unique_ptr<Cpu>& cpu : machine_.cpus()) {
        std::vector<ir::Bits>& values = previousValues_[cpu->index()];
        values.resize(cpu->registers().size());
        for (unsigned index = 0; index < values.size(); ++index) {
            values[index] = cpu->readRegister(index);
        }
    }
}

void Debugger::requireTurns() const {
    if (options_.isParallel) {
        throw InputError("that needs CPUs that take turns; run with -accel tcg,thread=single or with -s");
    }
}

void Debugger::focusOn(unsigned cpu) {
    if (cpu >= machine_.cpus().size()) {
        throw InputError(fmt::format("there is no CPU {}", cpu));
    }
    machine_.focusOn(cpu);
    frame_ = 0;
    ++revision_;
}

StackFrame Debugger::frame() const {
    return callStack(machine_, symbols(), {.mostFrames = frame_ + std::size_t{1}}).back();
}

void Debugger::chooseFrame(u64 number) {
    if (isRunning()) {
        throw InputError("the machine is running, so its frames come and go");
    }
    const std::size_t count = callStack(machine_, symbols()).size();
    if (number >= count) {
        throw InputError(fmt::format("there is no frame {}; the outermost is {}", number, count - 1));
    }
    frame_ = number;
    ++revision_;
}

void Debugger::beginCommand() {
    rememberRegisters();
    stop_ = {};
    frame_ = 0;
}

void Debugger::start(Errand::Goal goal) {
    if (reverse_ && reverse_->isUnderWay()) {
        pause();
    }
    if (std::optional<RunStop> refusal = control_.resumeFrom(stop_)) {
        return halt(std::move(*refusal));
    }
    beginCommand();
    line_.reset();
    errand_.emplace(machine_, breakpoints_, std::move(goal));
}

void Debugger::stepLine(Stride stride) {
    requireTurns();
    const StepOrigin origin{machine_, symbols(), frame_, stride};
    if (stride == Stride::Into && frame_ != 0 && !origin.isCaller) {
        stop_ = {Cause::Stepped};
        return chooseFrame(frame_ - 1);  // The inlined call begins at this very instruction.
    }
    const LineAhead line{machine_, symbols(), stride, origin};
    start(line.firstGoal());
    if (errand_) {
        line_.emplace(line);
    }
}

void Debugger::halt(RunStop stop) {
    errand_.reset();
    line_.reset();
    if (reverse_ && reverse_->isUnderWay()) {
        reverse_->cancel();
    }
    if (stop.breakpoint) {
        breakpoints_.countHit(*stop.breakpoint);
        if (const auto hit = breakpoints_.all().find(*stop.breakpoint); hit != breakpoints_.all().end()) {
            frame_ = frameNamedBy(hit->second, symbols(), machine_.cpu().pc());
        }
    }
    if (stop.cause == Cause::Breakpoint && history() != nullptr) {
        history()->landmarks().breakpoints.insert(machine_.moment().steps);
    }
    if (stop.cause == Cause::Crashed) {
        stop.text = crashReport(machine_, symbols());
    }
    control_.outside().notePause();
    stop_ = std::move(stop);
    ++revision_;
}

void Debugger::pause() {
    if (isRunning()) {
        halt({});
    }
}

void Debugger::forgetStop() {
    stop_ = {};
    frame_ = 0;
    ++revision_;
}

void Debugger::finishInstruction() {
    if (machine_.isWithinInstruction()) {
        stepInstruction();
        advance();
    }
}

// What went before cannot be run again with other files.
void Debugger::reset() {
    pause();
    finishInstruction();
    const bool hasNewFiles = options_.reloadFiles();
    control_.reset();
    if (hasNewFiles && history() != nullptr) {
        history()->begin(machine_);
        reverse_->forgetWriteList();
    }
    if (history() != nullptr) {
        history()->landmarks().startOfKernel.reset();
    }
    breakpoints_.followSymbols();
    breakpoints_.forgetWarnings();
    beginCommand();
    halt({});
}

void Debugger::advance() {
    if (reverse_ && reverse_->isUnderWay()) {
        ++revision_;
        if (!reverse_->advance()) {
            halt(control_.respondToDeparture());
        }
        return;
    }
    for (unsigned count = 0; errand_ && count < kStepsPerAdvance; ++count) {
        ++revision_;
        breakpoints_.followSymbols();
        const u64 before = machine_.steps();
        std::optional<RunStop> stop = profiler() != nullptr
                                          ? profiler()->advance(control_, errand_->lastStep())
                                          : control_.advance(errand_->lastStep());
        const u64 taken = machine_.steps() - before;
        if (!stop) {
            if (options_.samplesHotSpots) {
                hotSpots_.sample(machine_, taken);
            }
            return;
        }
        const bool hasRebooted = stop->cause == Cause::Rebooted;
        react(std::move(*stop));
        if (taken > kStepsPerAdvance || hasRebooted) {
            return;
        }
    }
}

// For a stop on an errand.
void Debugger::react(RunStop stop) {
    const bool isAtProbe = stop.cause == Cause::Breakpoint;
    const bool isAfterOp = stop.cause == Cause::Stepped && machine_.isWithinInstruction();
    std::optional<RunStop> hit = breakpoints_.findHit(isAtProbe);
    if (hit && (isAtProbe || isAfterOp)) {
        halt(std::move(*hit));
    } else if (isAtProbe || (stop.cause == Cause::Stepped && !isAfterOp)) {
        const Errand::Progress progress = isAtProbe ? errand_->noteLookout() : errand_->noteLastStepTaken();
        if (progress == Errand::Progress::Done) {
            noteErrandDone();
        }
    } else if (stop.cause != Cause::Rebooted) {
        halt(std::move(stop));
    }
}

void Debugger::noteErrandDone() {
    if (line_ && errand_) {
        if (std::optional<Errand::Goal> next = line_->nextGoal(*errand_)) {
            return errand_->continueWith(std::move(*next));
        }
        frame_ = line_->frame();
    }
    halt({Cause::Stepped});
}

// At the end of a trip through history. That may be where the guest has ended.
void Debugger::arrive(RunStop stop, unsigned frame) {
    frame_ = frame;
    if (std::optional<RunStop> fate = control_.respondToFate(); fate && fate->cause != Cause::Rebooted) {
        return halt(std::move(*fate));
    }
    if (!machine_.isWithinInstruction()) {
        machine_.focusOn(stop.cpu.value_or(machine_.nextCpu().index()));
    }
    halt(std::move(stop));
}

void Debugger::noteException(const ExceptionRecord& record) {
    if (history() != nullptr) {
        history()->landmarks().noteException(record.kind, stepBefore(record));
    }
    breakpoints_.noteException(record);
}

std::vector<u64> Debugger::noteFetch(u64 address, std::span<const u8> page) {
    if (history() != nullptr && !history()->landmarks().startOfKernel &&
        symbols_().containing(address) != nullptr) {
        machine_.cpu().settleSteps();
        history()->landmarks().startOfKernel = machine_.steps();
    }
    return breakpoints_.noteFetch(address, page);
}

u64 Debugger::evaluate(std::string_view expression) const {
    const StackFrame chosen = frame();
    return Expression{expression, machine_, symbols(), &chosen}.evaluate(&chosen);
}

u64 Debugger::evaluateStep(std::string_view text) const {
    std::string digits{trimmed(text)};
    if (digits.find_first_not_of("0123456789,") == std::string::npos) {
        std::erase(digits, ',');
    }
    return evaluate(digits);
}

Value Debugger::valueOf(std::string_view expression) const {
    const StackFrame chosen = frame();
    return Expression{expression, machine_, symbols(), &chosen}.value(&chosen);
}

void Debugger::noteEdit(Journal::Entry entry) {
    if (control_.journal() != nullptr) {
        entry.cpu = machine_.cpu().index();
        control_.journal()->note(std::move(entry));
    }
    ++revision_;
}

MemoryView Debugger::memory(MemoryView::Space space) const { return {machine_.bus(), inspector(), space}; }

void Debugger::writeMemory(MemoryView::Space space, u64 address, std::span<const u8> bytes) {
    std::vector<u8> old(bytes.size());
    memory(space).read(address, old);
    if (!memory(space).write(address, bytes)) {
        throw InputError(fmt::format("the {} bytes at {:#x} are not all in RAM", bytes.size(), address));
    }
    if (!std::ranges::equal(old, bytes)) {
        using Kind = Journal::Entry::Kind;
        noteEdit({space == MemoryView::Space::Virtual ? Kind::SetVirtual : Kind::SetPhysical,
                  address,
                  {bytes.begin(), bytes.end()}});
    }
}

void Debugger::writeRegister(unsigned index, const ir::Bits& value) {
    Cpu& cpu = machine_.cpu();
    const ir::Bits old = cpu.readRegister(index);
    const CodeLocation location = inspector().location();
    const ir::Bits wanted = value.truncated(cpu.registers()[index].bits);
    if (wanted == old) {
        return;
    }
    cpu.writeRegister(index, wanted);
    if (machine_.isWithinInstruction() && inspector().location() != location) {
        cpu.writeRegister(index, old);
        throw InputError("the address and the mode cannot change in the middle of an instruction");
    }
    const auto* bytes = reinterpret_cast<const u8*>(wanted.words.data());
    noteEdit({Journal::Entry::Kind::SetRegister,
              0,
              {bytes, bytes + sizeof wanted.words},
              cpu.registers()[index].name});
}

}  // namespace glassbox::emu
