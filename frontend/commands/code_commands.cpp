// Commands that show code, step through it, or go back in it.

#include <utility>

#include "emu/debug/views.h"
#include "emu/processor/value_text.h"
#include "frontend/commands/handlers.h"

namespace glassbox::frontend {

namespace {

Record instruction(const Request& r, const emu::CodeLocation& location, const std::string& prefix = "") {
    return {prefix + "{instruction}\n",
            {{"address", location.pc},
             {"instruction", emu::instructionText(r.machine, r.debugger.symbols(), location)}}};
}

Record instructionAt(const Request& r, u64 address, const std::string& prefix = "") {
    return instruction(r, emu::locate(r.machine, r.debugger.symbols(), address), prefix);
}

Reply orNoCode(Reply reply) {
    return reply.empty() ? Reply{sentence("There is no code there.")} : std::move(reply);
}

Reply listing(const std::vector<emu::IrLine>& lines) {
    Reply reply;
    for (const emu::IrLine& line : lines) {
        const std::string indent = line.op != 0 ? "   " : "";
        Record record{(line.isNext ? "=> " : indent) + "{op}", {{"op", line.text}, {"next", line.isNext}}};
        if (line.value) {
            record.layout += "  ; {type} {value}";
            record.fields.push_back({"type", std::string{line.type.name()}});
            record.fields.push_back({"value", emu::valueText(line.type, *line.value)});
        }
        record.layout += '\n';
        reply.emplace_back(std::move(record));
    }
    return orNoCode(reply);
}

Reply remarkOnStop(const Request& r) {
    const std::string& remark = r.debugger.lastStop().text;
    return remark.empty() ? Reply{} : Reply{sentence(remark)};
}

Reply finishTrip(const Request& r) {
    while (r.debugger.isRunning()) {
        r.debugger.advance();
    }
    Record place = instructionAt(r, r.machine.cpu().pc(), "Step {step}: ");
    const Record::Field step{"step", r.machine.moment().steps};
    place.fields.push_back(step);
    Reply reply = remarkOnStop(r);
    reply.emplace_back(place);
    return reply;
}

}  // namespace

Reply showInstructions(const Request& r) {
    constexpr unsigned kLines = 10;
    Reply reply{Record{"{mode}\n", {{"mode", r.debugger.inspector().modeName()}}}};
    for (const emu::GuestLine& line :
         emu::disassemble(r.machine, r.debugger.symbols(), r.addressOrPc(), kLines)) {
        reply.emplace_back(instruction(r, line.location));
    }
    return reply;
}

Reply showInstructionIr(const Request& r) {
    Reply reply{instructionAt(r, r.addressOrPc())};
    return reply += listing(r.argument.empty() ? emu::viewCurrentInstruction(r.machine)
                                               : emu::viewInstruction(r.machine, r.number()));
}

Reply showRegionIr(const Request& r) {
    Reply reply;
    for (const emu::RegionView::Stage& stage : emu::viewRegion(r.machine, r.addressOrPc()).stages) {
        reply.emplace_back(Record{"After {stage}:\n", {{"stage", stage.name}}});
        reply += listing(stage.lines);
    }
    return orNoCode(reply);
}

Reply showHostCode(const Request& r) {
    Reply reply;
    std::optional<u64> shown;
    for (const emu::HostLine& line : emu::viewRegion(r.machine, r.addressOrPc()).host) {
        if (line.guestAddress && std::exchange(shown, line.guestAddress) != line.guestAddress) {
            reply.emplace_back(instructionAt(r, *line.guestAddress, line.isCold ? "; cold: " : "; "));
        }
        reply.emplace_back(
            Record{"{offset:#6x}  {host}\n", {{"offset", u64{line.position}}, {"host", line.text}}});
    }
    return orNoCode(reply);
}

Reply stepOp(const Request& r) {
    r.debugger.stepOp();
    r.debugger.advance();
    if (r.debugger.isRunning()) {
        r.debugger.pause();
        return {sentence("The guest is idle.")};
    }
    Reply reply = remarkOnStop(r);
    return reply += showInstructionIr(r);
}

Reply stepOpBack(const Request& r) {
    r.debugger.reverse().stepOpBack();
    Reply reply = finishTrip(r);
    return reply += listing(emu::viewCurrentInstruction(r.machine));
}

Reply goToStep(const Request& r) {
    if (r.argument.empty()) {
        r.debugger.pause();
    } else {
        r.debugger.reverse().goTo(r.number());
    }
    Reply reply = finishTrip(r);
    if (const emu::History* history = r.debugger.history()) {
        reply.emplace_back(
            Record{"History runs from step {first} to {last}.\n",
                   {{"first", history->firstStep()}, {"last", history->journal().present().steps}}});
    }
    return reply;
}

Reply goToLastWrite(const Request& r) {
    r.debugger.reverse().goToLastWrite(r.argument);
    return finishTrip(r);
}

}  // namespace glassbox::frontend
