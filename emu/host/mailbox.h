#pragma once

#include <atomic>
#include <mutex>

#include "emu/io/input_queue.h"

namespace glassbox::emu {

// Joins a window's thread to the thread that runs the machine. Any thread may call any function.
class Mailbox {
public:
    // It runs on the machine's thread, between two steps.
    using Errand = std::function<void(InputQueue& inputs)>;

    struct Output {
        std::vector<u8> bytes;
        bool isOld = false;     // The guest is not waiting for the terminal's answers to them.
        bool restarts = false;  // The terminal must forget all that came before.
    };

    // A window with a terminal shares the serial line. A machine with a tablet gets places, not movements.
    explicit Mailbox(bool hasTerminal, bool hasTablet = false);
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;
    ~Mailbox();

    // For the window.
    bool hasTablet() const { return hasTablet_; }
    void post(Errand errand);
    void post(Channel channel, std::vector<u8> bytes);
    // While it is set, an idle guest does not wait.
    void setUrgent(bool isUrgent);
    // Ends the run.
    void close();
    Output takeOutput(std::size_t atMost);
    // A restart counts as one byte.
    std::size_t unreadOutput() const;

    // For the machine.
    bool hasTerminal() const { return hasTerminal_; }
    bool isClosed() const { return isClosed_; }
    // It is readable while there is a reason to end an idle wait.
    int descriptor() const { return bell_; }
    void deliver(InputQueue& inputs);
    void addOutput(std::span<const u8> bytes, bool isOld = false);
    void restartOutput();

private:
    void updateBell();

    const bool hasTerminal_, hasTablet_;
    const int bell_;
    mutable std::mutex mutex_;
    std::vector<Errand> errands_;
    std::deque<u8> output_;
    std::size_t oldBytes_ = 0;  // At the front of the output.
    bool restarts_ = false;
    bool isUrgent_ = false;
    bool isRinging_ = false;
    std::atomic<bool> isClosed_ = false;
};

}  // namespace glassbox::emu
