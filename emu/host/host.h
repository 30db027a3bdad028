#pragma once

#include <optional>
#include <random>

#include "emu/host/char_stream.h"
#include "emu/host/mailbox.h"
#include "emu/host/peer.h"
#include "emu/host/referee.h"
#include "emu/host/timekeeper.h"
#include "emu/io/outside.h"

namespace glassbox::emu {

// The real world: serial lines, the host's clock and its entropy.
class Host final : public Outside {
public:
    struct Options {
        std::optional<u64> seed;  // It fixes the entropy, the date and the clock.
        std::optional<i64> date;  // In seconds since 1970.
        bool usesLocalTime = false;
        TimeOptions time;
    };
    struct Line {
        CharStream* stream;
        std::optional<Channel> channel;  // Where its input goes.
        // Takes out what is meant for the emulator.
        std::function<void(std::vector<u8>& input)> filter;
    };

    Host(const Options& options, Referee& referee);

    // It must come before all that Outside has, and before visitState().
    void serve(Machine& machine, Notify notify);
    void addLine(Line line) { lines_.push_back(std::move(line)); }
    void addPeer(Peer& peer) { peers_.push_back(&peer); }
    // `showOutput` is called at each flush, to bring the window's terminal up to date.
    void attach(
        Mailbox& mailbox, std::function<void()> showOutput = [] {});
    void flush();
    // For a machine that is paused: returns when there is something to exchange, or after so long.
    void rest(const InputQueue& inputs, Nanoseconds patience);
    // The longest that one idle() may take, for a caller that has other things to attend to.
    void setPatience(Nanoseconds patience) { patience_ = patience; }

    void supplyBoot(InputQueue& inputs) override;
    void exchange(InputQueue& inputs) override;
    void attend(InputQueue& inputs) override;
    void notePause() override { timekeeper_->pause(); }
    Nanoseconds horizon() const override { return timekeeper_->horizon(); }
    Nanoseconds idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) override;
    bool hasInputEnded() const override;
    bool wantsToQuit() const override;

    // What a run that goes on from a snapshot needs, to supply its boots as this one would.
    void visitState(StateVisitor& v);

private:
    u64 drawEntropy();
    void sendRandomKey(InputQueue& inputs);
    void passInput(InputQueue& inputs);
    i64 date() const;
    std::vector<pollfd> descriptorsToAwait(const InputQueue& inputs, Nanoseconds& patience);

    const Options options_;
    Referee& referee_;
    std::vector<Line> lines_;
    std::vector<Peer*> peers_;
    Mailbox* mailbox_ = nullptr;
    std::function<void()> showOutput_ = [] {};
    std::optional<std::mt19937_64> seeded_;
    u64 seededDraws_ = 0;
    std::optional<Timekeeper> timekeeper_;
    Nanoseconds patience_ = kNever;
    bool hasSentDate_ = false;
    bool takesRandomKey_ = false, hasSentRandomKey_ = false;
};

}  // namespace glassbox::emu
