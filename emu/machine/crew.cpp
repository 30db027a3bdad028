#include "emu/machine/crew.h"

#include <utility>

#include "emu/base/without_signals.h"

namespace glassbox::emu {

using std::chrono::steady_clock;
using Call = Floor::Call;
using Outcome = Executor::Outcome;

namespace {
// A trip looks for its recall sooner than this. If it has not, its thread has probably lost its core.
constexpr std::chrono::microseconds kPatienceWithTrip{100};
// Its jobs come in bursts, and going in and out of parallel between them gains nothing. So it counts as busy
// unless it has had less than this fraction of the latest window.
constexpr std::chrono::milliseconds kCompilerWindow{10};
constexpr int kIdleCompilerShare = 5;
}  // namespace

Crew::Crew(unsigned threads, Clock& clock, Scheduler& scheduler, Executor& executor, Rules rules)
    : clock_(clock),
      scheduler_(scheduler),
      executor_(executor),
      rules_(std::move(rules)),
      cores_(std::max(hostCores(), threads)),
      hands_(threads) {
    executor.setUsher(*this);
}

Crew::~Crew() {
    floor_.close();
    for (Hand& hand : hands_) {
        if (hand.thread.joinable()) {
            hand.thread.join();
        }
    }
}

// The compiler's thread is as much use as any CPU's while it has work.
bool Crew::hasCoresFor(unsigned threads) const {
    return threads + (compilerLoad_.isHigh || executor_.isCompiling() ? 1 : 0) <= cores_;
}

void Crew::setAllowed(bool isAllowed) {
    const auto now = steady_clock::now();
    isAllowed_ = isAllowed;
    mayPart_ = isAllowed && guard_.allows(now);
    if (const Nanoseconds window = now - compilerLoad_.since; window >= kCompilerWindow) {
        const u64 total = executor_.stats().compileNanoseconds;
        compilerLoad_ = {now, total,
                         Nanoseconds{total - compilerLoad_.nanosecondsBefore} * kIdleCompilerShare > window};
    }
}

bool Crew::letsPart(const Cpu& cpu) const {
    return mayPart_ && (trips_ != 0 || (cpu.turnEnd() != kNever && hasCoresFor(2)));
}

bool Crew::letsEndTurn(const Cpu& cpu) const {
    return isAllowed_ && (readyAfter(cpu.index()) != &cpu || isFloorWanted());
}

void Crew::run(Outcome outcome) {
    if (!hands_.back().thread.joinable()) {
        const WithoutSignals quiet;
        for (auto hand = hands_.begin() + 1; hand != hands_.end(); ++hand) {
            hand->thread = std::thread{&Crew::serve, this, std::ref(*hand)};
        }
    }
    const auto start = steady_clock::now();
    Hand& first = hands_.front();
    first.cpu = &scheduler_.current();
    first.turnEnd = first.cpu->turnEnd();
    isRunning_ = true;
    isFinished_ = false;
    stepsOfTimeReached_ = clock_.work().steps;
    executor_.setCrowded(hands_.size() >= cores_);
    beginTurn(*first.cpu, first.turnEnd);
    heed(first, outcome);
    work(first);
    finish();
    guard_.noteParallelRun(start, steady_clock::now());
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void Crew::finish() {
    for (Hand& hand : hands_) {
        hand.isRecalled = true;
    }
    for (Hand& hand : hands_) {
        awaitTrip(hand);
    }
    isRunning_ = false;
    executor_.setCrowded(false);
    clock_.fireDueTimers();
    beginTurn(scheduler_.current(), kEndOfTime);
    scheduler_.stopDictating();
    isLastTurnOpen_ = false;
}

void Crew::serve(Hand& hand) {
    for (bool hasFloor = floor_.awaitCall(false); hasFloor;) {
        hasFloor = work(hand) && rest(hand, Call::FirstThread);
    }
}

bool Crew::work(Hand& hand) {
    while (!isOver()) {
        try {
            if (!takeTurn(hand)) {
                return false;
            }
        } catch (...) {
            failure_ = std::current_exception();
        }
    }
    return true;
}

void Crew::leaveFloor(Call call) {
    executor_.stats().meter.activity.store(ir::Activity::Apart, std::memory_order_relaxed);
    floor_.leave(call);
}

void Crew::noteFloorTaken() {
    executor_.stats().meter.activity.store(ir::Activity::Outside, std::memory_order_relaxed);
    if (const std::optional<StallGuard::Time> left = std::exchange(handedOverAt_, std::nullopt)) {
        guard_.noteWait(steady_clock::now() - *left);
    }
}

bool Crew::rest(const Hand& hand, Call call) {
    handedOverAt_ = steady_clock::now();
    leaveFloor(call);
    if (!floor_.awaitCall(&hand == &hands_.front())) {
        return false;
    }
    noteFloorTaken();
    return true;
}

Cpu* Crew::readyAfter(unsigned index) const {
    const auto cpus = scheduler_.cpus();
    for (unsigned distance = 1; distance <= cpus.size(); ++distance) {
        if (Cpu& cpu = *cpus[(index + distance) % cpus.size()]; isReady(cpu)) {
            return &cpu;
        }
    }
    return nullptr;
}

// A thread keeps its CPU for a turn, since that is what its core's caches hold.
Cpu* Crew::choose(Hand& hand) {
    if (hand.cpu == nullptr || !isReady(*hand.cpu) || clock_.now() >= hand.turnEnd) {
        Cpu* next = readyAfter(latestChoice_);
        if (next != nullptr && next == hand.cpu) {
            next = readyAfter(next->index());
        }
        if (next == nullptr) {
            return nullptr;
        }
        hand.cpu = next;
        hand.turnEnd = clock_.now() + scheduler_.shortestTurn();
        latestChoice_ = next->index();
    }
    return hand.cpu;
}

// As in Dictation, timers that are due fire both before and after the wait. One of them may recall a CPU that
// is further ahead still.
void Crew::beginTurn(const Cpu& cpu, Nanoseconds end) {
    do {
        const i64 wait = stepsBehind();
        if (!isLastTurnOpen_ || wait != 0 || log_[log_.last()].cpu != cpu.index()) {
            log_.add({.wait = static_cast<u32>(wait), .cpu = static_cast<u16>(cpu.index())});
            isLastTurnOpen_ = true;
            clock_.countSteps(wait);
        }
        scheduler_.dictate(cpu.index(), end);
        clock_.fireDueTimers();
    } while (stepsBehind() != 0);
}

bool Crew::takeTurn(Hand& hand) {
    clock_.fireDueTimers();
    if (isOver()) {
        return true;
    }
    Cpu* const cpu = choose(hand);
    if (trips_ == 0 && (cpu == nullptr || readyAfter(cpu->index()) == cpu)) {
        isFinished_ = true;  // One thread can do the rest, and needs no log for it.
        return true;
    }
    if (cpu == nullptr || (trips_ != 0 && !hasCoresFor(trips_ + 1))) {
        return rest(hand, Call::Nobody);
    }
    beginTurn(*cpu, hand.turnEnd);
    if (isOver()) {
        return true;
    }
    scheduler_.offerTurn();
    executor_.noteTenure(*cpu);
    const u64 before = cpu->steps();
    const Outcome outcome = executor_.run(*cpu, rules_.stepsLeft());
    log_[log_.last()].steps += cpu->steps() - before;
    hand.turnEnd = cpu->turnEnd();
    rules_.noteOutcome(outcome);
    return heed(hand, outcome);
}

bool Crew::heed(Hand& hand, Outcome outcome) {
    if (outcome == Outcome::CanPart && !isOver()) {
        return makeTrip(hand);
    }
    if (outcome == Outcome::Spins) {
        hand.turnEnd = Nanoseconds{0};
    }
    const bool hasYielded = clock_.now() >= hand.turnEnd;
    return (outcome == Outcome::GivesWay || hasYielded) && floor_.isWanted() ? rest(hand, Call::Nobody)
                                                                             : true;
}

bool Crew::makeTrip(Hand& hand) {
    Cpu& cpu = *hand.cpu;
    executor_.beginTrip(cpu);
    hand.isOnTrip = true;
    hand.isRecalled = hand.hasStopped = false;
    hand.turnOfTrip = log_.last();
    hand.stepsOfTimeAtStart = clock_.work().steps;
    isLastTurnOpen_ = false;
    ++trips_;

    const bool needsAnother = readyAfter(cpu.index()) != nullptr && hasCoresFor(trips_ + 1);
    leaveFloor(needsAnother ? Call::Anybody : Call::Nobody);
    try {
        executor_.runTrip(cpu, hand.isRecalled);
    } catch (...) {
        hand.failure = std::current_exception();
    }
    hand.hasStopped = true;
    tripEnded_.ring();
    if (!floor_.take()) {
        return false;
    }
    noteFloorTaken();
    if (hand.isOnTrip) {
        endTrip(hand, false);
    }
    return true;
}

void Crew::endTrip(Hand& hand, bool isRecalled) {
    hand.isOnTrip = false;
    --trips_;
    Executor::TripResult result = executor_.endTrip(*hand.cpu, isRecalled);
    log_[hand.turnOfTrip].stepsApart = result.steps;
    log_.setPatches(hand.turnOfTrip, std::move(result.tornStores));
    stepsOfTimeReached_ = std::max(stepsOfTimeReached_, hand.stepsOfTimeAtStart + result.lead);
    if (result.spins) {
        hand.turnEnd = Nanoseconds{0};
    }
    if (hand.failure) {
        failure_ = std::exchange(hand.failure, nullptr);
    }
}

void Crew::awaitTrip(Hand& hand) {
    if (!hand.isOnTrip) {
        return;
    }
    const auto start = steady_clock::now();
    hand.isRecalled = true;
    tripEnded_.await(kPatienceWithTrip, [&] { return hand.hasStopped.load(); });
    const auto wait = steady_clock::now() - start;
    guard_.noteWait(wait);
    ++executor_.stats().recalls;
    executor_.stats().recallNanoseconds += wait.count();
    endTrip(hand, true);
}

// The clock catches up before the caller's next instruction, which might compare what it has read with the
// time.
void Crew::recall(unsigned cpu) {
    for (Hand& hand : hands_) {
        if (hand.isOnTrip && hand.cpu->index() == cpu) {
            awaitTrip(hand);
        }
    }
    executor_.requestStop();
}

}  // namespace glassbox::emu
