#include "emu/host/host.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <system_error>

namespace glassbox::emu {

namespace {

constexpr std::size_t kEntropyPerBoot = 64;
constexpr std::time_t kSeededDate = 1'704'067'200;  // 2024-01-01 00:00 UTC
// Input is read ahead of the guest, so that Ctrl-A x works when it is stuck. Past this much, the sender
// waits.
constexpr std::size_t kMostUnreadInput = 1 << 20;

Nanoseconds hostNow() { return std::chrono::steady_clock::now().time_since_epoch(); }

// poll() ignores a negative descriptor.
bool awaitInput(std::vector<pollfd> inputs, Nanoseconds patience) {
    const std::chrono::seconds unit{1};
    const timespec timeout{patience / unit, (patience % unit).count()};
    return ppoll(inputs.data(), inputs.size(), &timeout, nullptr) > 0;
}

}  // namespace

Host::Host(CharStream& serial, std::optional<u64> seed, Referee& referee)
    : serial_(serial), referee_(referee), seeded_(seed) {}

void Host::attach(Mailbox& mailbox, std::function<void()> showOutput) {
    mailbox_ = &mailbox;
    showOutput_ = std::move(showOutput);
}

void Host::visitState(StateVisitor& v) {
    constexpr u64 kMostDraws = 1 << 28;
    v("hasSentDate", hasSentDate_)("seededDraws", seededDraws_);
    if (v.isLoading() && seeded_) {
        seeded_->discard(seededDraws_ % kMostDraws);
    }
}

void Host::flush() {
    for (CharStream* stream : outputs_) {
        stream->flush();
    }
    showOutput_();
}

u64 Host::drawEntropy() {
    if (seeded_) {
        ++seededDraws_;
        return (*seeded_)();
    }
    u64 value = 0;
    if (getentropy(&value, sizeof value) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot get entropy");
    }
    return value;
}

void Host::supplyBoot(InputQueue& inputs) {
    if (!hasSentDate_) {
        inputs.pushNumber(Channel::Date, seeded_ ? kSeededDate : std::time(nullptr));
        hasSentDate_ = true;
    }
    while (inputs.waiting(Channel::Entropy) < kEntropyPerBoot) {
        inputs.pushNumber(Channel::Entropy, drawEntropy());
    }
}

int Host::serialDescriptor(const InputQueue& inputs) const {
    const bool hasRoom = inputs.waiting(Channel::Serial) < kMostUnreadInput;
    return hasRoom ? serial_.inputDescriptor() : CharStream::kNoInput;
}

bool Host::hasInputEnded() const {
    return serial_.inputDescriptor() == CharStream::kNoInput && !(mailbox_ && mailbox_->hasTerminal()) &&
           std::ranges::none_of(peers_, &Peer::mayBringInput);
}

bool Host::wantsToQuit() const {
    return serial_.wantsToQuit() || (mailbox_ && mailbox_->isClosed()) ||
           referee_.verdict() == Referee::Verdict::TimeOut || std::ranges::any_of(peers_, &Peer::wantsToQuit);
}

void Host::exchange(InputQueue& inputs) {
    flush();
    referee_.poll();
    const int serial = serialDescriptor(inputs);
    if (serial != CharStream::kNoInput && awaitInput({{serial, POLLIN}}, Nanoseconds{0})) {
        inputs.push(Channel::Serial, serial_.receive());
    }
    for (Peer* peer : peers_) {
        peer->exchange(inputs);
    }
    if (mailbox_) {
        mailbox_->deliver(inputs);
    }
}

Nanoseconds Host::idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) {
    flush();
    if (referee_.judgeUnfinishedLines()) {
        return now;
    }
    const int bell = mailbox_ ? mailbox_->descriptor() : CharStream::kNoInput;
    std::vector<pollfd> descriptors{{serialDescriptor(inputs), POLLIN}, {bell, POLLIN}};
    Nanoseconds patience = std::min({deadline - now, patience_, referee_.timeLeft()});
    for (Peer* peer : peers_) {
        patience = std::min(patience, peer->prepareToWait(inputs, descriptors));
    }
    deadline = now + patience;
    pacer_.beginIdle(now, hostNow());
    Nanoseconds reached = pacer_.virtualTime(hostNow());
    for (bool hasInput = false; !hasInput && reached < deadline; reached = pacer_.virtualTime(hostNow())) {
        hasInput = awaitInput(descriptors, deadline - reached);
    }
    pacer_.endIdle(hostNow());
    return std::min(reached, deadline);
}

}  // namespace glassbox::emu
