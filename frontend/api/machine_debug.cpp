// Machine: symbols, variables, breakpoints, IR and going back.

#include <fmt/core.h>

#include "emu/debug/code_view.h"
#include "frontend/api/core.h"

namespace glassbox {

namespace {

Place placeAt(u64 address, std::string function, const std::optional<emu::SourceLine>& line) {
    return {address, std::move(function), line ? line->file : "", line ? line->line : 0};
}

Variable variableOf(const emu::Value& value) {
    return {value.name(), value.typeName(), value.text(), value.number(), value.address(), value.bytes()};
}

emu::StackFrame frameOf(Machine::Core& core, unsigned number) {
    const std::vector<emu::StackFrame> frames =
        emu::callStack(core.machineToLookAt(), core.symbols(), {.mostFrames = number + std::size_t{1}});
    return number < frames.size() ? frames[number]
                                  : throw Error(fmt::format("there is no frame {}; the outermost is {}",
                                                            number, frames.size() - 1));
}

std::vector<Variable> variablesOf(const std::vector<emu::Value>& values) {
    std::vector<Variable> variables;
    std::ranges::transform(values, std::back_inserter(variables), variableOf);
    return variables;
}

Machine::Breakpoint addBreakpoint(Machine::Core& core, std::string_view condition, auto aim) {
    return api::guarded([&] {
        emu::Debugger& debugger = core.debugger();
        emu::Breakpoint breakpoint{.condition = std::string{condition}};
        aim(debugger.places(), breakpoint);
        return Machine::Breakpoint{debugger.breakpoints().add(breakpoint)};
    });
}

Stop drive(Machine::Core& core, const std::function<void(emu::Debugger&)>& command) {
    return api::guarded([&] { return core.drive(command); });
}

}  // namespace

void Machine::loadSymbols(const std::string& path, std::optional<u64> offset) {
    core_->machine();
    api::guarded([&] { core_->symbols().load(path, offset); });
}

u64 Machine::addressOf(std::string_view symbol) const {
    core_->machineToLookAt();
    const std::optional<u64> address = core_->symbols().addressOf(symbol);
    return address ? *address : throw Error(fmt::format("there is no symbol {}", emu::quote(symbol)));
}

Place Machine::placeOf(u64 address) const {
    core_->machineToLookAt();
    const emu::Symbols::Symbol* symbol = core_->symbols().containing(address);
    std::string function = symbol != nullptr ? symbol->name : "";
    return placeAt(address, std::move(function), core_->symbols().lineOf(address));
}

std::vector<Place> Machine::callStack() const {
    std::vector<Place> places;
    for (const emu::StackFrame& frame : emu::callStack(core_->machineToLookAt(), core_->symbols())) {
        places.push_back(placeAt(frame.pc, frame.function, frame.line));
    }
    return places;
}

Variable Machine::evaluate(std::string_view expression, unsigned frame) const {
    return api::guarded([&] {
        const emu::StackFrame chosen = frameOf(*core_, frame);
        return variableOf(
            emu::Expression{expression, core_->machineToLookAt(), core_->symbols(), &chosen}.value(&chosen));
    });
}

std::vector<Variable> Machine::arguments(unsigned frame) const {
    return variablesOf(emu::argumentsOf(frameOf(*core_, frame)));
}

std::vector<Variable> Machine::locals(unsigned frame) const {
    return variablesOf(emu::localsOf(frameOf(*core_, frame)));
}

Machine::Breakpoint Machine::breakAt(std::string_view place, std::string_view condition) {
    return addBreakpoint(*core_, condition, [&](const emu::Places& places, emu::Breakpoint& breakpoint) {
        places.aimAtCode(breakpoint, place);
    });
}

Machine::Breakpoint Machine::watch(std::string_view what, Accesses accesses, std::string_view condition) {
    return addBreakpoint(*core_, condition, [&](const emu::Places& places, emu::Breakpoint& breakpoint) {
        breakpoint.watch = {.reads = accesses != Accesses::Writes, .writes = accesses != Accesses::Reads};
        places.aimAt(breakpoint, places.memoryOf(what));
    });
}

void Machine::remove(Breakpoint breakpoint) {
    core_->debugger().breakpoints().remove(static_cast<emu::BreakpointId>(breakpoint));
}

std::vector<IrOp> Machine::ir() const {
    std::vector<IrOp> ops;
    for (const emu::IrLine& line : emu::viewCurrentInstruction(core_->machine())) {
        IrOp& op = ops.emplace_back(IrOp{line.text, {}, line.isNext});
        if (line.value) {
            const auto* bytes = reinterpret_cast<const u8*>(line.value->words.data());
            op.value.assign(bytes, bytes + (line.type.bits() + 7) / 8);
        }
    }
    return ops;
}

bool Machine::stepOp() {
    drive(*core_, [](emu::Debugger& debugger) { debugger.stepOp(); });
    return core_->machine().isWithinInstruction();
}

void Machine::keepHistory(u64 mostBytes) { core_->keepHistory(mostBytes); }

Stop Machine::stepBack() {
    return drive(*core_, [](emu::Debugger& debugger) { debugger.reverse().stepInstructionBack(); });
}

Stop Machine::stepOpBack() {
    return drive(*core_, [](emu::Debugger& debugger) { debugger.reverse().stepOpBack(); });
}

Stop Machine::runBack() {
    return drive(*core_, [](emu::Debugger& debugger) { debugger.reverse().runBack(); });
}

Stop Machine::goTo(u64 step) {
    return drive(*core_, [=](emu::Debugger& debugger) { debugger.reverse().goTo(step); });
}

Stop Machine::goToLastWrite(std::string_view what) {
    return drive(*core_, [=](emu::Debugger& debugger) {
        debugger.reverse().goToLastWrite(debugger.places().storageOf(what));
    });
}

Stop Machine::goToLastChange(std::string_view what) {
    return drive(*core_, [=](emu::Debugger& debugger) {
        debugger.reverse().goToLastChange(debugger.places().storageOf(what));
    });
}

std::string Machine::command(std::string_view line) {
    return api::guarded([&] { return core_->command(line); });
}

}  // namespace glassbox
