#pragma once

#include <optional>
#include <vector>

#include "emu/base/state_visitor.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// What is plugged into a PS/2 port (IBM PS/2 Hardware Interface Technical Reference). It answers at once, and
// input waits in the queue until it is fetched.
class Ps2Device {
public:
    // The devices of revision 2 know fewer commands and check less, which recordings of those boards rely on.
    Ps2Device(emu::InputQueue& inputs, bool isRevision2) : inputs_(inputs), isRevision2_(isRevision2) {}
    virtual ~Ps2Device() = default;

    // A byte from the host. Returns false if it is neither a command nor a valid parameter.
    virtual bool receive(u8 byte);
    // The next byte for the host. A port that is disabled gets only replies.
    std::optional<u8> transmit(bool isPortEnabled);

    virtual void reset();
    virtual void visitState(emu::StateVisitor& v) {
        v("replies", replies_)("command", command_)("last", last_);
    }

protected:
    static constexpr u8 kAcknowledge = 0xfa, kResend = 0xfe, kSelfTestPassed = 0xaa;
    // Commands that both devices know.
    static constexpr u8 kIdentify = 0xf2, kSetRate = 0xf3, kEnable = 0xf4, kDisable = 0xf5,
                        kSetDefaults = 0xf6, kReset = 0xff;

    emu::InputQueue& inputs() const { return inputs_; }
    bool isRevision2() const { return isRevision2_; }
    void reply(const std::vector<u8>& bytes) { replies_.insert(replies_.end(), bytes.begin(), bytes.end()); }
    void dropReplies() { replies_.clear(); }
    // With 0, it waits no more.
    void awaitParameter(u8 command) { command_ = command; }
    // Sends the last byte again, ahead of the rest.
    virtual void resend();

private:
    // No parameter is this high.
    virtual u8 lowestCommand() const = 0;
    // These two return false, and send nothing, for a byte that is not valid.
    virtual bool obey(u8 command) = 0;
    virtual bool takeParameter(u8 command, u8 value) = 0;
    // Turns the next input, if there is any, into replies.
    virtual void report() = 0;

    emu::InputQueue& inputs_;
    const bool isRevision2_;
    std::vector<u8> replies_;
    u8 command_ = 0;  // That waits for its parameter.
    u8 last_ = 0;
};

}  // namespace glassbox::devices
