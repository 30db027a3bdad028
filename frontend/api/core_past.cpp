// Core: changes from outside, snapshots and history.

#include <fmt/core.h>

#include "frontend/api/core.h"

namespace glassbox {

using Kind = emu::Journal::Entry::Kind;

namespace {

emu::Journal::Entry entryFor(const emu::Cpu& cpu, unsigned index) {
    const ir::Bits value = cpu.readRegister(index);
    const auto* bytes = reinterpret_cast<const u8*>(value.words.data());
    return {Kind::SetRegister, 0, {bytes, bytes + sizeof value.words}, cpu.registers()[index].name};
}

}  // namespace

void Machine::Core::noteEdit(emu::Journal::Entry entry) {
    entry.cpu = machine_->cpu().index();
    journal_->note(std::move(entry));
}

void Machine::Core::editRegisters(const std::function<void()>& edit) {
    const emu::Cpu& cpu = machine().cpu();
    std::vector<ir::Bits> before;
    for (unsigned index = 0; needsJournal() && index < cpu.registers().size(); ++index) {
        before.push_back(cpu.readRegister(index));
    }
    edit();
    // An x86 has its pc in terms of its segments, which come later in the list.
    for (unsigned index = before.size(); index-- > 0;) {
        if (cpu.readRegister(index) != before[index]) {
            noteEdit(entryFor(cpu, index));
        }
    }
}

void Machine::Core::setPc(u64 address) {
    if (machine().isWithinInstruction()) {
        throw Error("the pc cannot change in the middle of an instruction");
    }
    editRegisters([&] { machine_->cpu().setPc(address); });
}

void Machine::Core::writeRegister(unsigned index, const ir::Bits& value) {
    if (machine().isWithinInstruction()) {
        return api::guarded([&] { debugger().writeRegister(index, value); });
    }
    machine_->cpu().writeRegister(index, value);
    if (needsJournal()) {
        noteEdit(entryFor(machine_->cpu(), index));
    }
}

void Machine::Core::writeMemory(Space space, u64 address, std::span<const u8> bytes) {
    if (!emu::MemoryView{machine().bus(), machine_->cpu().inspector(), space}.write(address, bytes)) {
        throw Error(fmt::format("not all of the {} bytes at {:#x} are RAM or ROM", bytes.size(), address));
    }
    if (needsJournal()) {
        noteEdit({space == Space::Virtual ? Kind::SetVirtual : Kind::SetPhysical,
                  address,
                  {bytes.begin(), bytes.end()}});
    }
}

void Machine::Core::push(emu::Channel channel, std::span<const u8> bytes) {
    if (machine().isWithinInstruction()) {
        throw Error("input cannot come in the middle of an instruction");
    }
    noteEdit({.kind = Kind::Push, .bytes = {bytes.begin(), bytes.end()}, .channel = channel});
    machine_->inputs().push(channel, bytes);
    machine_->clock().fireDueTimers();
}

void Machine::Core::reset() {
    if (machine().isWithinInstruction()) {
        drive([](emu::Debugger& debugger) { debugger.finishInstruction(); });
    }
    control_->reset();
}

void Machine::Core::startAfresh(const std::shared_ptr<const Snapshot::Contents>& start) {
    journal_->restart();
    rewinder_->forgetReads();
    start_ = start;
}

std::shared_ptr<const Snapshot::Contents> Machine::Core::snapshot() {
    auto contents = std::make_shared<const Snapshot::Contents>(
        Snapshot::Contents{description_, rewinder_->take(machine())});
    if (!history_->hasBegun() && !journal_->isPast()) {
        startAfresh(contents);
    }
    return contents;
}

void Machine::Core::restore(const std::shared_ptr<const Snapshot::Contents>& contents) {
    machine();
    if (!contents || contents->description != description_) {
        throw Error("the snapshot is of a machine that was made otherwise");
    }
    journal_->startNewFuture();
    rewinder_->putBack(*machine_, contents->copy);
    lastHooked_ = lastBlock_ = lastStop_ = std::nullopt;
    raised_.clear();
    startAfresh(contents);
    if (history_->hasBegun()) {
        history_->begin(*machine_);
    }
}

void Machine::Core::saveRecording(const std::string& path) {
    frontend::Archivist& keeper = archivist();
    if (!start_ || history_->hasBegun()) {
        throw Error(
            "a recording starts at a snapshot() or a restore(), and cannot be made while history is kept");
    }
    keeper.saveRecording(path, start_->copy);
}

void Machine::Core::keepHistory(u64 mostBytes) {
    if (machine().isWithinInstruction()) {
        throw Error("history cannot begin in the middle of an instruction");
    }
    history_->setBudget(mostBytes);
    if (!history_->hasBegun()) {
        rewinder_->stopTracking();
        history_->begin(*machine_);
    }
}

}  // namespace glassbox
