// Journal: its entries, and input between steps. What happens within a step is in journal_taps.cpp.

#include "emu/time/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "emu/host/file.h"
#include "emu/processor/memory_view.h"

namespace glassbox::emu {

using Kind = Journal::Entry::Kind;

namespace {

// Past this much that the guest has not taken, more stays with the host, which makes the sender wait.
constexpr std::size_t kMostWaitingBytes = 1 << 20;
// The past has no waiting in it, so the host's system calls would take much of its time.
constexpr std::chrono::milliseconds kTurnPeriodInPast{2};

u64 sizeOf(const Journal::Entry& entry) { return sizeof entry + entry.bytes.size(); }

}  // namespace

void Journal::attach(Machine& machine) {
    machine_ = &machine;
    machine.inputs().setGoBetween([this](const InputQueue::Question& question) { return ask(question); });
}

void Journal::load(std::vector<Entry> entries, Moment end) {
    for (Entry& entry : entries) {
        (entry.isWithinStep() ? replies_ : inputs_).entries.push_back(std::move(entry));
    }
    endOfRecording_ = present_ = end;
}

bool Journal::isAtEndOfRecording() const { return endOfRecording_ == machine_->moment() && !isPast(); }

bool Journal::isPast() const {
    return inputs_.at(cursor_.inputs) != nullptr || machine_->moment().withoutOps() < present_;
}

Moment Journal::present() const { return std::max(present_, machine_->moment().withoutOps()); }

void Journal::moveTo(const Cursor& cursor) {
    present_ = present();
    cursor_ = cursor;
}

void Journal::forgetBefore(const Cursor& cursor) {
    for (const auto& [track, end] : {std::pair{&inputs_, cursor.inputs}, {&replies_, cursor.replies}}) {
        for (; track->first < end; ++track->first) {
            keptBytes_ -= std::min(keptBytes_, sizeOf(track->entries.front()));
            track->entries.pop_front();
        }
    }
}

void Journal::restart() {
    for (Track* track : {&inputs_, &replies_}) {
        track->entries.clear();
        track->first = 0;
    }
    cursor_ = {};
    present_ = {};
    outputsSent_ = keptBytes_ = 0;
    endOfRecording_.reset();
}

void Journal::forEachEntry(const std::function<void(const Entry&)>& visit) const {
    std::ranges::for_each(inputs_.entries, visit);
    std::ranges::for_each(replies_.entries, visit);
}

void Journal::startNewFuture() {
    if (!isPast() && replies_.at(cursor_.replies) == nullptr) {
        return;
    }
    for (const auto& [track, end] : {std::pair{&inputs_, cursor_.inputs}, {&replies_, cursor_.replies}}) {
        while (track->at(end) != nullptr) {
            keptBytes_ -= std::min(keptBytes_, sizeOf(track->entries.back()));
            track->entries.pop_back();
        }
    }
    present_ = {};
    outputsSent_ = cursor_.outputs;
    endOfRecording_.reset();
    std::ranges::for_each(listeners_, &Listener::noteNewFuture);
}

void Journal::note(Entry entry) {
    if (!entry.isWithinStep()) {
        startNewFuture();
    }
    entry.moment = machine_->moment();
    keep(std::move(entry));
}

// Nothing else that comes between steps has been noted since.
void Journal::noteTurns(Moment start, std::span<const u8> turns) {
    keep({.kind = Kind::Push,
          .bytes = {turns.begin(), turns.end()},
          .moment = start,
          .channel = channel::kTurns});
}

void Journal::keep(Entry entry) {
    for (Listener* listener : listeners_) {
        listener->noteEntry(entry);
    }
    keptBytes_ += sizeOf(entry);
    ++(entry.isWithinStep() ? cursor_.replies : cursor_.inputs);
    (entry.isWithinStep() ? replies_ : inputs_).entries.push_back(std::move(entry));
}

void Journal::depart(std::string_view how) {
    const Moment now = machine_->moment();
    departure_ = fmt::format("the replay departs from its recording at step {} (pc {:#x}, {} ns): {}",
                             now.steps, machine_->cpu().pc(), now.time.count(), how);
    startNewFuture();
    machine_->end(Machine::Ending::Departed);
}

void Journal::carryOut(const Entry& entry) {
    Cpu& cpu = *machine_->cpus()[entry.cpu % machine_->cpus().size()];
    if (entry.kind == Kind::Push) {
        machine_->inputs().push(entry.channel, entry.bytes);
    } else if (entry.kind == Kind::Boot) {
        machine_->boot();
    } else if (entry.kind == Kind::SetRegister) {
        const std::optional<unsigned> index = cpu.findRegister(entry.name);
        if (!index) {
            return depart("there is no register " + quote(entry.name));
        }
        ir::Bits value;
        std::memcpy(value.words.data(), entry.bytes.data(), std::min(entry.bytes.size(), sizeof value.words));
        cpu.writeRegister(*index, value);
    } else if (entry.kind != Kind::Mark) {
        using Space = MemoryView::Space;
        const Space space = entry.kind == Kind::SetVirtual ? Space::Virtual : Space::Physical;
        MemoryView{machine_->bus(), cpu.inspector(), space}.write(entry.number, entry.bytes);
    } else if (entry.number != cpu.pc()) {
        return depart(fmt::format("the pc was {:#x}", entry.number));
    }
    if (entry.kind <= Kind::Boot) {
        machine_->clock().fireDueTimers();
    }
}

void Journal::playDue() {
    while (const Entry* entry = inputs_.at(cursor_.inputs)) {
        if (entry->moment.withoutOps() != machine_->moment().withoutOps() ||
            (entry->moment.ops != 0 && entry->moment.steps == destination_)) {
            break;
        }
        while (machine_->moment().ops < entry->moment.ops && machine_->takeOp()) {
        }
        ++cursor_.inputs;
        carryOut(*entry);
    }
}

void Journal::admitArrivals() {
    for (const Channel channel : arrived_.filledChannels()) {
        if (machine_->inputs().waiting(channel) < kMostWaitingBytes) {
            const Entry entry{
                .kind = Kind::Push, .bytes = arrived_.take(channel, SIZE_MAX), .channel = channel};
            note(entry);
            carryOut(entry);
        }
    }
}

// In the past the boot is among the entries.
void Journal::boot(Machine&) {
    if (!isPast()) {
        host_.supplyBoot(arrived_);
        admitArrivals();
        note({Kind::Boot});
        carryOut({Kind::Boot});
    }
}

void Journal::announceStep() {
    if (std::exchange(announcedSteps_, machine_->steps()) != machine_->steps() && !destination_) {
        std::ranges::for_each(listeners_, &Listener::noteNewStep);
    }
}

Moment Journal::nextStop() const {
    const Entry* next = inputs_.at(cursor_.inputs);
    return next != nullptr ? next->moment.withoutOps() : present_;
}

void Journal::giveHostItsTurn() {
    std::ranges::for_each(listeners_, &Listener::noteExchange);
    if (isPast()) {
        host_.attend(arrived_);
    } else {
        host_.exchange(arrived_);
    }
}

void Journal::exchange(InputQueue&) {
    announceStep();
    playDue();
    const Moment now = machine_->moment().withoutOps();
    if (isPast() && nextStop() < now) {
        return depart(fmt::format("it should have been at step {} after {} ns", nextStop().steps,
                                  nextStop().time.count()));
    }
    if (destination_ || machine_->isWithinInstruction()) {
        return;
    }
    if (isAtEndOfRecording() && !std::exchange(hasStoppedAtEnd_, true)) {
        machine_->end(Machine::Ending::Replayed);
    } else if (!isPast()) {
        giveHostItsTurn();
        admitArrivals();
    } else if (const auto time = std::chrono::steady_clock::now(); time - lastTurn_ > kTurnPeriodInPast) {
        lastTurn_ = time;
        giveHostItsTurn();
    }
}

// An entry at this count of steps but a later time came while the guest idled, which it has yet to begin.
u64 Journal::nextExchange() const {
    return isPast() ? std::max(nextStop().steps, machine_->steps() + 1) : Outside::nextExchange();
}

Nanoseconds Journal::idle(const InputQueue&, Nanoseconds now, Nanoseconds deadline) {
    announceStep();
    if (!isPast()) {
        std::ranges::for_each(listeners_, &Listener::noteExchange);
        return host_.idle(arrived_, now, deadline);
    }
    if (nextStop().time <= now) {
        depart(fmt::format("the guest idles, but should have come to step {}", nextStop().steps));
        return now;
    }
    return std::min(deadline, nextStop().time);
}

}  // namespace glassbox::emu
