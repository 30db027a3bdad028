#include "emu/processor/scheduler.h"

#include <algorithm>

#include "emu/base/input_error.h"
#include "ir/hash.h"

namespace glassbox::emu {

namespace {

// Were all turns equal, a loop might hold its lock at the end of every one.
Nanoseconds lengthOfTurnAt(Nanoseconds start, Nanoseconds shortest) {
    constexpr unsigned kFractionBits = 16;
    const u64 fraction = hashedIndex(start.count(), kFractionBits);
    return shortest + Nanoseconds{shortest.count() * fraction >> kFractionBits};
}

}  // namespace

void Scheduler::add(std::unique_ptr<Cpu> cpu) {
    if (cpus_.size() == Cpu::kMostInAMachine) {
        throw InputError("too many CPUs");
    }
    cpu->index_ = cpus_.size();
    for (const std::unique_ptr<Cpu>& other : cpus_) {
        other->siblings_.push_back(cpu.get());
        cpu->siblings_.push_back(other.get());
    }
    cpus_.push_back(std::move(cpu));
    focusOn(0);
}

u64 Scheduler::steps() const {
    u64 sum = 0;
    for (const std::unique_ptr<Cpu>& cpu : cpus_) {
        sum += cpu->loan_ ? cpu->loan_->stepsBefore : cpu->steps();
    }
    return sum;
}

bool Scheduler::areAllIdle() const { return std::ranges::all_of(cpus_, &Cpu::isIdle); }

std::optional<u32> Scheduler::awakeAfter(u32 index) const {
    for (u32 distance = 1; distance < cpus_.size(); ++distance) {
        const u32 candidate = (index + distance) % cpus_.size();
        if (!cpus_[candidate]->isIdle()) {
            return candidate;
        }
    }
    return std::nullopt;
}

// Each end of a turn is a chance for a guest's race to go wrong, so turns are as long as they can be while
// every CPU runs within a timer tick of 1 ms. But a turn of few steps is slow, which in real time would make
// the next one fewer still.
Nanoseconds Scheduler::shortestTurn() const {
    constexpr Nanoseconds kShortestRound{1 << 19};
    constexpr i64 kFewestSteps = 1 << 15;
    return std::max(kShortestRound / static_cast<i64>(cpus_.size()),
                    std::chrono::floor<Nanoseconds>(kFewestSteps * clock_.pace()));
}

Scheduler::Turn Scheduler::chaoticTurn() const {
    std::vector<u32> awake;
    for (const std::unique_ptr<Cpu>& cpu : cpus_) {
        if (!cpu->isIdle()) {
            awake.push_back(cpu->index());
        }
    }
    if (awake.size() < 2) {
        return {awake.empty() ? turn_.cpu : awake.front(), kNever};
    }
    const auto [cpu, length] = chaos_->chooseTurn(clock_.now(), awake);
    return {cpu, clock_.now() + length};
}

Scheduler::Turn Scheduler::nextTurn() const {
    if (dictated_) {
        return *dictated_;
    }
    const bool isOver = clock_.now() >= turn_.end || cpus_[turn_.cpu]->isIdle();
    if (!isOver && turn_.end != kNever) {
        return turn_;
    }
    if (chaos_) {
        return chaoticTurn();
    }
    const u32 cpu = isOver ? awakeAfter(turn_.cpu).value_or(turn_.cpu) : turn_.cpu;
    return {cpu, awakeAfter(cpu) ? clock_.now() + lengthOfTurnAt(clock_.now(), shortestTurn()) : kNever};
}

void Scheduler::offerTurn() {
    const Turn offer = nextTurn();
    focusOn(offer.cpu);
    current_->turnEnd_ = offer.end;
    // A CPU that keeps reading a device is polling, and soon gives way.
    current_->turnLostByRead_ = shortestTurn() / 4;
    current_->exceptions().setStepsOfOtherCpus(steps() - current_->steps());
}

void Scheduler::dictate(unsigned cpu, Nanoseconds end) {
    if (Cpu& last = *cpus_[turn_.cpu]; last.loan_) {
        last.loan_->hasLostTurn = true;
    } else if (turn_.cpu != cpu) {
        last.loseTurn();
    }
    turn_ = {cpu, kNever};
    dictated_ = {cpu, end};
    focusOn(cpu);
}

void Scheduler::acceptTurn() {
    if (dictated_) {
        return;
    }
    if (turn_.cpu != current_->index()) {
        cpus_[turn_.cpu]->loseTurn();
    }
    turn_ = {current_->index(), current_->turnEnd_};
}

void Scheduler::reset() {
    turn_ = {};
    current_ = cpus_.empty() ? nullptr : cpus_.front().get();
}

void Scheduler::visitState(StateVisitor& v) {
    for (const std::unique_ptr<Cpu>& cpu : cpus_) {
        v(cpu->index() == 0 ? "cpu" : "cpu" + std::to_string(cpu->index()), *cpu);
    }
    if (cpus_.size() > 1) {
        v("turnCpu", turn_.cpu)("turnEnd", turn_.end);
    }
    if (v.isLoading()) {
        turn_.cpu %= cpus_.size();
        focusOn(turn_.cpu);
    }
}

}  // namespace glassbox::emu
