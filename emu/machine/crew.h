#pragma once

#include <deque>
#include <thread>

#include "emu/code/executor.h"
#include "emu/machine/floor.h"
#include "emu/machine/stall_guard.h"
#include "emu/machine/turn_log.h"
#include "emu/processor/scheduler.h"

namespace glassbox::emu {

// Runs a machine's CPUs on several threads, so that the run is still a serial one, whose order is found as it
// goes.
//
// One thread at a time has the *floor*. It runs a CPU just as a machine with one thread does, and it alone
// touches devices, timers, the clock and the caches. A CPU whose code is ready may go on *apart*: its thread
// leaves the floor to another, and makes a Trip. A trip needs nothing but memory that FrameClaims has
// reserved for it. Whoever needs that memory, or would change the CPU, *recalls* it first. So nothing that
// happens meanwhile can affect the trip or be affected by it, and in the serial order all of it comes at the
// moment when it began. Memory is therefore sequentially consistent, and the order is all that a replay
// needs: see TurnLog and Dictation.
//
// A trip sees time go on from where it began, but does not move the clock. When it has ended, the clock
// catches up with it if it is behind. So time passes at the pace of the fastest CPU, and no CPU can learn of
// a time that is later than its own.
//
// The price is that only one CPU at a time can be in a kernel that shares its data, or in cold code.
class Crew final : public Usher {
public:
    // What it needs of its machine.
    struct Rules {
        std::function<u64()> stepsLeft;  // Of the slice. None once the run has ended.
        std::function<void(Executor::Outcome)> noteOutcome;
    };

    Crew(unsigned threads, Clock& clock, Scheduler& scheduler, Executor& executor, Rules rules);
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew() override;

    // By how many steps a slice may overrun.
    u64 overrun() const { return hands_.size() * Executor::kMostStepsOfATrip; }
    // For each slice.
    void setAllowed(bool isAllowed);
    // After Outcome::CanPart or Spins. It returns when the slice is over or nothing is left to do in
    // parallel, with all CPUs back, and throws whatever any thread has met. Either way takeTurns() then gives
    // the order.
    void run(Executor::Outcome outcome);
    std::vector<u8> takeTurns() { return log_.takeBytes(); }

private:
    // A thread, of which the first is the machine's own.
    struct alignas(64) Hand {
        std::atomic<bool> isRecalled = false, hasStopped = false;
        std::exception_ptr failure;  // Of its trip.

        Cpu* cpu = nullptr;  // The one that it ran last.
        Nanoseconds turnEnd{0};
        bool isOnTrip = false;
        TurnLog::Index turnOfTrip = 0;
        i64 stepsOfTimeAtStart = 0;  // Of the trip; see Clock::work().
        std::thread thread;
    };

    bool letsPart(const Cpu& cpu) const override;
    bool letsEndTurn(const Cpu& cpu) const override;
    bool isFloorWanted() const override { return isRunning_ && floor_.isWanted(); }
    void recall(unsigned cpu) override;

    // Those that return a bool say whether the thread has the floor. It has not once the crew is destroyed.
    void serve(Hand& hand);
    bool work(Hand& hand);
    bool takeTurn(Hand& hand);
    bool heed(Hand& hand, Executor::Outcome outcome);
    bool makeTrip(Hand& hand);
    bool rest(const Hand& hand, Floor::Call call);
    void leaveFloor(Floor::Call call);
    void noteFloorTaken();

    bool isOver() const { return isFinished_ || failure_ || rules_.stepsLeft() == 0; }
    static bool isReady(const Cpu& cpu) { return !cpu.isLent() && !cpu.isIdle(); }
    Cpu* readyAfter(unsigned index) const;
    Cpu* choose(Hand& hand);
    bool hasCoresFor(unsigned threads) const;
    i64 stepsBehind() const { return std::max<i64>(stepsOfTimeReached_ - clock_.work().steps, 0); }
    void beginTurn(const Cpu& cpu, Nanoseconds end);
    void awaitTrip(Hand& hand);
    void endTrip(Hand& hand, bool isRecalled);
    void finish();

    Clock& clock_;
    Scheduler& scheduler_;
    Executor& executor_;
    const Rules rules_;
    const unsigned cores_;
    std::deque<Hand> hands_;
    Floor floor_;
    Bell tripEnded_;
    StallGuard guard_;
    std::optional<StallGuard::Time> handedOverAt_;  // If a thread has left the floor to rest.

    // How much of the host's time the compiler has taken lately.
    struct CompilerLoad {
        StallGuard::Time since;
        u64 nanosecondsBefore = 0;
        bool isHigh = false;
    } compilerLoad_;

    bool isAllowed_ = false, mayPart_ = false, isRunning_ = false, isFinished_ = false;
    unsigned trips_ = 0;
    unsigned latestChoice_ = 0;
    i64 stepsOfTimeReached_ = 0;  // By any trip that has ended.
    TurnLog log_;
    bool isLastTurnOpen_ = false;
    std::exception_ptr failure_;
};

}  // namespace glassbox::emu
