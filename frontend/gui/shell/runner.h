#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "emu/debug/debugger.h"
#include "emu/host/mailbox.h"

namespace glassbox::gui {

// Advances the debugger on a thread of its own, and lends it to the window between two advances.
class Runner {
public:
    using Task = std::function<void(emu::Debugger&)>;

    // `onStop` is called on that thread.
    Runner(emu::Debugger& debugger, emu::Mailbox* mailbox, std::function<void()> onStop);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner();

    // Throws what the task throws. If advancing has thrown, which paused the machine, it throws that instead.
    void borrow(const Task& task);
    // The guest waits while its terminal is far behind.
    void noteOutputRead();

private:
    class Loan;
    void work();
    bool mayAdvance() const;

    emu::Debugger& debugger_;
    emu::Mailbox* mailbox_;
    std::function<void()> onStop_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> isWanted_ = false;  // A mutex alone is not fair.
    std::atomic<bool> isHeldUp_ = false;
    bool isEnding_ = false;
    std::exception_ptr failure_;
    std::thread thread_{&Runner::work, this};
};

}  // namespace glassbox::gui
