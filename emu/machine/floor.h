#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "ir/integers.h"

namespace glassbox::emu {

// Lets threads wait for conditions that are kept in atomics. Most waits are over in less time than a thread
// takes to wake, so they begin by spinning.
class Bell {
public:
    void await(std::chrono::microseconds spinTime, auto holds) {
        const auto until = std::chrono::steady_clock::now() + spinTime;
        while (!holds()) {
            if (std::chrono::steady_clock::now() > until) {
                std::unique_lock lock{mutex_};
                ++sleepers_;
                wakes_.wait(lock, holds);
                --sleepers_;
                return;
            }
            relax();
        }
    }
    // After a change that a thread may be waiting for.
    void ring();

private:
    static void relax();

    std::atomic<unsigned> sleepers_ = 0;
    std::mutex mutex_;
    std::condition_variable wakes_;
};

// The lock on all of a machine that its CPUs share. The thread that made it has it at first.
class Floor {
public:
    // Which idle thread should come when it is left. One that wants it for a CPU of its own may always come.
    enum class Call : u8 { Nobody, Anybody, FirstThread };

    void leave(Call call);
    // These two return with the floor, or else with false once it has been closed.
    bool take();
    bool awaitCall(bool isFirstThread);
    bool isWanted() const { return waiters_.load(std::memory_order_relaxed) != 0; }
    void close();

private:
    static constexpr u8 kTaken = UINT8_MAX;

    alignas(64) std::atomic<u8> state_ = kTaken;  // Or else the Call.
    std::atomic<bool> isClosed_ = false;
    alignas(64) std::atomic<unsigned> waiters_ = 0;
    Bell wanted_, called_;
};

}  // namespace glassbox::emu
