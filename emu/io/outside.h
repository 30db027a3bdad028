#pragma once

#include <limits>

#include "emu/base/clock.h"
#include "emu/base/moment.h"
#include "emu/io/input_queue.h"

namespace glassbox::emu {

class Machine;

// The world around a machine. It affects the guest only through the queue and the length of an idle wait.
class Outside {
public:
    virtual ~Outside() = default;

    // Before each boot: supplies entropy and, the first time, the date.
    virtual void supplyBoot(InputQueue&) {}
    // Supplies the machine, and boots it.
    virtual void boot(Machine& machine);
    // Passes on the guest's output, and pushes what has arrived. It does not wait for input.
    virtual void exchange(InputQueue& inputs) = 0;
    // The same while the machine is paused, when the input may be kept back.
    virtual void attend(InputQueue& inputs) { exchange(inputs); }
    // The machine stands still from now until its next exchange, and that time is not its own.
    virtual void notePause() {}
    // CPUs have run in parallel since that moment. To take the same course with one thread, a machine needs
    // these bytes in channel::kTurns at that moment.
    virtual void noteTurns(Moment /*start*/, std::span<const u8> /*turns*/) {}
    // The most virtual time that a busy machine may take before its next exchange.
    virtual Nanoseconds horizon() const { return kNever; }
    // For an outside that knows what is to come: the count of steps at which it needs its next exchange.
    virtual u64 nextExchange() const { return std::numeric_limits<u64>::max(); }
    // Waits while the guest idles. Returns `deadline`, or the earlier time at which there is input to
    // exchange.
    virtual Nanoseconds idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) = 0;
    virtual bool hasInputEnded() const = 0;
    virtual bool wantsToQuit() const = 0;
    // After Machine::Ending::Departed: where and how.
    virtual std::string departure() const { return {}; }
};

}  // namespace glassbox::emu
