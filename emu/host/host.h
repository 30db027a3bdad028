#pragma once

#include <optional>
#include <random>

#include "emu/host/char_stream.h"
#include "emu/host/mailbox.h"
#include "emu/host/pacer.h"
#include "emu/host/peer.h"
#include "emu/host/referee.h"
#include "emu/outside.h"

namespace glassbox::emu {

// The real world: a serial line, the host's clock and its entropy.
class Host final : public Outside {
public:
    // A seed fixes the entropy and the date.
    Host(CharStream& serial, std::optional<u64> seed, Referee& referee);

    // Another stream to flush along with the serial line. It has no input.
    void addOutput(CharStream& stream) { outputs_.push_back(&stream); }
    void addPeer(Peer& peer) { peers_.push_back(&peer); }
    // `showOutput` is called at each flush, to bring the window's terminal up to date.
    void attach(
        Mailbox& mailbox, std::function<void()> showOutput = [] {});
    void flush();
    // The longest that one idle() may take, for a caller that has other things to attend to.
    void setPatience(Nanoseconds patience) { patience_ = patience; }

    void supplyBoot(InputQueue& inputs) override;
    void exchange(InputQueue& inputs) override;
    Nanoseconds idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) override;
    bool hasInputEnded() const override;
    bool wantsToQuit() const override;

    // What a run that goes on from a snapshot needs, to supply its boots as this one would.
    void visitState(StateVisitor& v);

private:
    u64 drawEntropy();
    int serialDescriptor(const InputQueue& inputs) const;

    CharStream& serial_;
    Referee& referee_;
    std::vector<CharStream*> outputs_{&serial_};
    std::vector<Peer*> peers_;
    Mailbox* mailbox_ = nullptr;
    std::function<void()> showOutput_ = [] {};
    std::optional<std::mt19937_64> seeded_;
    u64 seededDraws_ = 0;
    Pacer pacer_;
    Nanoseconds patience_ = kNever;
    bool hasSentDate_ = false;
};

}  // namespace glassbox::emu
