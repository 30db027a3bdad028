// Debugger: running and stepping. The rest is in debugger_breakpoints.cpp and debugger_reverse.cpp.

#include "emu/debug/debugger.h"

#include <algorithm>

#include "emu/base/input_error.h"
#include "emu/debug/views.h"
#include "ir/interpreter/stepper.h"
#include "ir/page.h"

namespace glassbox::emu {

using Cause = Debugger::Stop::Cause;
using Ending = Machine::Ending;
using Flow = Disassembly::Flow;

namespace {

// Stepping out goes by single steps, and this many take about as long as a slice.
constexpr unsigned kStepsPerAdvance = 500;

std::string endingText(const Machine& machine, Ending ending) {
    switch (ending) {
        case Ending::PowerOff: return "The guest has powered off.";
        case Ending::Exit: return fmt::format("The guest has exited with status {}.", machine.exitStatus());
        case Ending::Reset: return "The guest asks for a reset, and may not reboot.";
        case Ending::Crash: return "The guest has crashed, and may not reboot.";
        case Ending::StepLimit: return "The limit of steps is reached.";
        case Ending::Halted: return "The guest has halted, and nothing can wake it.";
        default: return "Told to quit.";
    }
}

}  // namespace

Debugger::Debugger(Machine& machine, Outside& outside, Symbols& symbols, const Options& options)
    : machine_(machine), outside_(outside), symbols_(symbols), options_(options) {
    for (const std::unique_ptr<Cpu>& cpu : machine_.cpus()) {
        cpu->exceptions().listen([this](const ExceptionRecord& record) { noteException(record); });
    }
    if (options_.history != nullptr) {
        traveller_.emplace(machine_, *options_.history);
    }
    rememberRegisters();
}

Debugger::~Debugger() {
    for (const std::unique_ptr<Cpu>& cpu : machine_.cpus()) {
        cpu->exceptions().dropLastListener();
    }
    machine_.awaitTurnOf(nullptr);
    Executor& executor = machine_.executor();
    executor.setStepsByOp(false);
    executor.clearBreakpoints();
    executor.setWatchpoints({});
}

const Inspector& Debugger::inspector() const { return machine_.cpu().inspector(); }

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

void Debugger::focusOn(unsigned cpu) {
    if (cpu >= machine_.cpus().size()) {
        throw InputError(fmt::format("there is no CPU {}", cpu));
    }
    machine_.focusOn(cpu);
    ++revision_;
}

void Debugger::run() { start({Goal::Kind::Run}); }

void Debugger::runTo(u64 address) {
    start({.kind = Goal::Kind::Run, .destinations = {inspector().locationOf(address).pc}});
}

void Debugger::stepOp() { start({Goal::Kind::Op}); }

void Debugger::stepInstruction() { start({Goal::Kind::Instruction}); }

void Debugger::stepOver() { start({Goal::Kind::Over}); }

void Debugger::stepOut() { start({Goal::Kind::Out}); }

void Debugger::start(Goal goal) {
    const bool isShutDown = stop_.cause == Cause::Crashed && stop_.ending == Ending::Crash;
    const bool isOver = stop_.cause == Cause::Ended || (isShutDown && !options_.reboots);
    if (isOver && !(isInPast() && machine_.fate())) {
        return halt(
            {.cause = Cause::Ended, .text = endingText(machine_, stop_.ending), .ending = stop_.ending});
    }
    if (isShutDown) {
        outside_.boot(machine_);
    }
    rememberRegisters();
    stop_ = {};
    goal_ = std::move(goal);
    goal_->cpu = &machine_.cpu();
    machine_.awaitTurnOf(nullptr);
    machine_.executor().setStepsByOp(false);
    if (machine_.executor().stepper() == nullptr) {
        machine_.executor().passBreakpoint(machine_.cpu());
        stepsAtBoundary_ = machine_.steps();
        lastCodeHit_ = {machine_.steps(), machine_.cpu().pc()};
    }
    goal_->kind == Goal::Kind::Run ? installBreakpoints() : beginStep(*goal_);
}

void Debugger::halt(Stop stop) {
    if (goal_ && goal_->kind == Goal::Kind::Travel) {
        traveller_->cancel();
        machine_.bus().ram().onModify({});
        machine_.executor().takeWatchHits();
        interruptedPc_.reset();
        caught_.clear();
        stepsAtBoundary_ = machine_.moment().steps;
    }
    if (const auto hit = stop.breakpoint ? breakpoints_.find(*stop.breakpoint) : breakpoints_.end();
        hit != breakpoints_.end()) {
        ++hit->second.hits;
    }
    if (stop.cause == Cause::Breakpoint && history() != nullptr) {
        history()->landmarks().breakpoints.insert(machine_.moment().steps);
    }
    machine_.awaitTurnOf(nullptr);
    outside_.notePause();
    goal_.reset();
    stop_ = std::move(stop);
    ++revision_;
}

void Debugger::pause() {
    if (isRunning()) {
        halt({});
    }
}

void Debugger::finishInstruction() {
    if (machine_.executor().stepper() != nullptr) {
        stepInstruction();
        advance();
    }
}

// What went before cannot be run again with other files.
void Debugger::reset() {
    pause();
    finishInstruction();
    const bool hasNewFiles = options_.reloadFiles();
    if (options_.journal != nullptr) {
        options_.journal->startNewFuture();
    }
    outside_.boot(machine_);
    if (hasNewFiles && history() != nullptr) {
        history()->begin(machine_);
    }
    rememberRegisters();
    halt({});
}

void Debugger::beginStep(Goal& goal) {
    goal.destinations.clear();
    machine_.focusOn(goal.cpu->index());
    goal.awaitsTurn = machine_.executor().stepper() == nullptr && &machine_.nextCpu() != goal.cpu;
    machine_.awaitTurnOf(goal.awaitsTurn ? goal.cpu : nullptr);
    machine_.executor().setStepsByOp(goal.kind == Goal::Kind::Op && !goal.awaitsTurn);
    // With any limit at all, the machine tells when it has halted.
    goal.lastStep = goal.awaitsTurn ? Machine::kNoStepLimit - 1 : stepsAtBoundary_ + 1;
    if (goal.kind == Goal::Kind::Over || goal.kind == Goal::Kind::Out) {
        const Cpu& cpu = machine_.cpu();
        goal.origin = disassemble(machine_, inspector().location());
        goal.leastStackAddress = stackAddress(cpu);
        goal.exceptions = cpu.exceptions().total();
    }
    installBreakpoints();
}

void Debugger::afterStep(Goal& goal) {
    if (goal.awaitsTurn || &machine_.cpu() != goal.cpu) {
        return beginStep(goal);
    }
    if (goal.kind == Goal::Kind::Op || goal.kind == Goal::Kind::Instruction) {
        return halt({Cause::Stepped});
    }
    const Cpu& cpu = machine_.cpu();
    const Flow flow = goal.origin.instruction.flow;
    const u64 next = goal.origin.guestAddress + goal.origin.instruction.length;
    if (cpu.exceptions().total() != goal.exceptions) {
        goal.destinations = {next, goal.origin.guestAddress};
    } else if ((flow == Flow::Call || flow == Flow::Repeat) && cpu.pc() != next) {
        goal.destinations = {next};
    } else if (goal.kind == Goal::Kind::Over || (flow == Flow::Return && cpu.pc() != next)) {
        return halt({Cause::Stepped});
    } else {
        return beginStep(goal);
    }
    goal.lastStep = Machine::kNoStepLimit;
    installBreakpoints();
}

// A recursive call comes to the same address, with a deeper stack.
void Debugger::checkArrival(Goal& goal) {
    const Cpu& cpu = machine_.cpu();
    if ((goal.kind != Goal::Kind::Run && &cpu != goal.cpu) ||
        std::ranges::count(goal.destinations, cpu.pc()) == 0 || stackAddress(cpu) < goal.leastStackAddress) {
        return;
    }
    const bool wasInterrupted = goal.kind == Goal::Kind::Over && cpu.pc() == goal.origin.guestAddress;
    goal.kind == Goal::Kind::Out || wasInterrupted ? beginStep(goal) : halt({Cause::Stepped});
}

void Debugger::advance() {
    if (goal_ && goal_->kind == Goal::Kind::Travel) {
        ++revision_;
        return traveller_->advance() ? void() : react(Ending::Departed, *goal_);
    }
    for (unsigned count = 0; goal_ && count < kStepsPerAdvance; ++count) {
        ++revision_;
        const u64 before = machine_.steps();
        const std::optional<Ending> ending =
            machine_.advance(outside_, std::min(goal_->lastStep, options_.stepLimit));
        const u64 taken = machine_.steps() - before;
        stepsAtBoundary_ = ending == Ending::OpDone ? stepsAtBoundary_ : machine_.steps();
        if (!ending) {
            // That a slice ends where the guest idles says nothing of where its steps went.
            return machine_.cpu().isIdle() ? void() : sample(taken);
        }
        react(*ending, *goal_);
        if (taken > kStepsPerAdvance) {
            return;
        }
    }
}

void Debugger::sample(u64 steps) {
    const u64 pc = machine_.cpu().pc();
    const std::optional<u64> entry = compiledRegionAround(machine_, pc);
    HotRegion& sampled = samples_[entry.value_or(pc)];
    sampled = {entry.value_or(pc), sampled.samples + steps, entry.has_value()};
}

void Debugger::react(Ending ending, Goal& goal) {
    const std::optional<Stop> hit = findHit(ending);
    if (ending == Ending::Crash || ending == Ending::ExceptionLoop) {
        halt({.cause = Cause::Crashed, .text = crashReport(machine_, symbols_), .ending = ending});
    } else if (hit && (ending == Ending::Breakpoint || ending == Ending::OpDone)) {
        halt(*hit);
    } else if (ending == Ending::Breakpoint) {
        checkArrival(goal);
    } else if (ending == Ending::OpDone) {
        halt({Cause::Stepped});
    } else if (ending == Ending::Reset && options_.reboots) {
        outside_.boot(machine_);
    } else if (ending == Ending::Replayed) {
        halt({.cause = Cause::EndOfRecording, .text = "The recording ends here.", .ending = ending});
    } else if (ending == Ending::Departed) {
        halt({.cause = Cause::Departed, .text = outside_.departure(), .ending = ending});
    } else if (ending == Ending::StepLimit && machine_.steps() < options_.stepLimit) {
        afterStep(goal);
    } else if (ending == Ending::Halted && goal.lastStep != Machine::kNoStepLimit) {
        halt({.text = endingText(machine_, ending)});
    } else {
        halt({.cause = Cause::Ended, .text = endingText(machine_, ending), .ending = ending});
    }
}

u64 Debugger::evaluate(std::string_view expression) const {
    return Expression{expression, machine_, symbols_}.evaluate();
}

void Debugger::noteEdit(Journal::Entry entry) {
    if (options_.journal != nullptr) {
        entry.cpu = machine_.cpu().index();
        options_.journal->note(std::move(entry));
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
    if (machine_.executor().stepper() != nullptr && inspector().location() != location) {
        cpu.writeRegister(index, old);
        throw InputError("the address and the mode cannot change in the middle of an instruction");
    }
    const auto* bytes = reinterpret_cast<const u8*>(wanted.words.data());
    noteEdit({Journal::Entry::Kind::SetRegister,
              0,
              {bytes, bytes + sizeof wanted.words},
              cpu.registers()[index].name});
}

std::vector<IrLine> Debugger::currentIr() const {
    const u64 pc = machine_.cpu().pc();
    const ir::Stepper* stepper = machine_.executor().stepper();
    std::vector<IrLine> lines = stepper != nullptr
                                    ? listIr(machine_.cpu(), stepper->region(), pc & ~ir::kPageOffsetMask)
                                    : viewInstruction(machine_, pc);
    for (IrLine& line : lines) {
        const ir::Value op{static_cast<u16>(line.op)};
        line.value = stepper != nullptr ? stepper->valueOf(op) : std::nullopt;
        line.isNext = stepper != nullptr ? op == stepper->next() : &line == lines.data();
    }
    return lines;
}

std::vector<Debugger::HotRegion> Debugger::hottestRegions(std::size_t count) const {
    std::vector<HotRegion> regions;
    for (const auto& [address, region] : samples_) {
        if (region.samples != 0) {
            regions.push_back(region);
        }
    }
    std::ranges::stable_sort(regions, std::greater{}, &HotRegion::samples);
    regions.resize(std::min(count, regions.size()));
    return regions;
}

}  // namespace glassbox::emu
