#include "emu/host/host.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <system_error>

#include "emu/machine/machine.h"

namespace glassbox::emu {

namespace {

constexpr std::size_t kEntropyPerBoot = 64;
constexpr std::time_t kSeededDate = 1'704'067'200;  // 2024-01-01 00:00 UTC
// Input is read ahead of the guest, so that Ctrl-A x works when it is stuck. Past this much, the sender
// waits.
constexpr std::size_t kMostUnreadInput = 1 << 20;

// poll() ignores a negative descriptor.
bool awaitInput(std::vector<pollfd> inputs, Nanoseconds patience) {
    const std::chrono::seconds unit{1};
    const timespec timeout{patience / unit, (patience % unit).count()};
    return ppoll(inputs.data(), inputs.size(), &timeout, nullptr) > 0;
}

int descriptorOf(const Host::Line& line, const InputQueue& inputs) {
    const bool hasRoom = !line.channel || inputs.waiting(*line.channel) < kMostUnreadInput;
    return hasRoom ? line.stream->inputDescriptor() : CharStream::kNoInput;
}

}  // namespace

Host::Host(const Options& options, Referee& referee)
    : options_(options), referee_(referee), seeded_(options.seed) {}

void Host::serve(Machine& machine, Notify notify) {
    TimeOptions time = options_.time;
    if (options_.seed) {
        time.isFixed = true;
    }
    timekeeper_.emplace(time, machine.clock(), std::move(notify));
    takesRandomKey_ = machine.random() != nullptr;
}

void Host::attach(Mailbox& mailbox, std::function<void()> showOutput) {
    mailbox_ = &mailbox;
    showOutput_ = std::move(showOutput);
}

void Host::visitState(StateVisitor& v) {
    constexpr u64 kMostDraws = 1 << 28;
    v("hasSentDate", hasSentDate_)("seededDraws", seededDraws_);
    timekeeper_->visitState(v);
    if (v.isLoading() && seeded_) {
        seeded_->discard(seededDraws_ % kMostDraws);
    }
}

void Host::flush() {
    for (const Line& line : lines_) {
        line.stream->flush();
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

i64 Host::date() const {
    if (options_.date || seeded_) {
        return options_.date.value_or(kSeededDate);
    }
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    return now + (options_.usesLocalTime ? localtime_r(&now, &local)->tm_gmtoff : 0);
}

void Host::sendRandomKey(InputQueue& inputs) {
    if (takesRandomKey_) {
        RandomStream::Key key;
        std::ranges::generate(key, [this] { return drawEntropy(); });
        inputs.pushNumbers(channel::kRandomKey, key);
    }
    hasSentRandomKey_ = true;
}

void Host::supplyBoot(InputQueue& inputs) {
    flush();  // What the guest has printed comes before any word of its reset.
    sendRandomKey(inputs);
    if (!hasSentDate_) {
        inputs.pushNumber(channel::kDate, date());
        hasSentDate_ = true;
    }
    while (inputs.waiting(channel::kEntropy) < kEntropyPerBoot) {
        inputs.pushNumber(channel::kEntropy, drawEntropy());
    }
}

bool Host::hasInputEnded() const {
    const auto hasEnded = [](const Line& line) {
        return !line.channel || line.stream->inputDescriptor() == CharStream::kNoInput;
    };
    return std::ranges::all_of(lines_, hasEnded) && !(mailbox_ && mailbox_->hasTerminal()) &&
           std::ranges::none_of(peers_, &Peer::mayBringInput);
}

bool Host::wantsToQuit() const {
    return (mailbox_ && mailbox_->isClosed()) || referee_.verdict() == Referee::Verdict::TimeOut ||
           std::ranges::any_of(peers_, &Peer::wantsToQuit);
}

void Host::exchange(InputQueue& inputs) {
    // Machines that are restored from one snapshot must not all draw the same numbers, unless they are to
    // repeat.
    if (!hasSentRandomKey_ && !timekeeper_->isFixed()) {
        sendRandomKey(inputs);
    }
    flush();
    timekeeper_->steer(inputs);
    passInput(inputs);
}

void Host::attend(InputQueue& inputs) {
    notePause();
    flush();
    passInput(inputs);
}

void Host::passInput(InputQueue& inputs) {
    referee_.poll();
    for (const Line& line : lines_) {
        const int descriptor = descriptorOf(line, inputs);
        if (descriptor == CharStream::kNoInput || !awaitInput({{descriptor, POLLIN}}, Nanoseconds{0})) {
            continue;
        }
        std::vector<u8> input = line.stream->receive();
        if (line.filter) {
            line.filter(input);
        }
        if (line.channel) {
            inputs.push(*line.channel, input);
        }
    }
    for (Peer* peer : peers_) {
        peer->exchange(inputs);
    }
    if (mailbox_) {
        mailbox_->deliver(inputs);
    }
}

std::vector<pollfd> Host::descriptorsToAwait(const InputQueue& inputs, Nanoseconds& patience) {
    std::vector<pollfd> descriptors{{mailbox_ ? mailbox_->descriptor() : CharStream::kNoInput, POLLIN}};
    for (const Line& line : lines_) {
        descriptors.push_back({descriptorOf(line, inputs), POLLIN});
    }
    for (Peer* peer : peers_) {
        patience = std::min(patience, peer->prepareToWait(inputs, descriptors));
    }
    return descriptors;
}

void Host::rest(const InputQueue& inputs, Nanoseconds patience) {
    flush();
    const std::vector<pollfd> descriptors = descriptorsToAwait(inputs, patience);
    awaitInput(descriptors, patience);
}

Nanoseconds Host::idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) {
    flush();
    if (referee_.judgeUnfinishedLines()) {
        return now;
    }
    const bool skips = !options_.time.sleeps && deadline != kNever;
    Nanoseconds patience =
        std::min({deadline - now, patience_, referee_.timeLeft(), timekeeper_->patience()});
    const std::vector<pollfd> descriptors = descriptorsToAwait(inputs, patience);
    if (skips) {
        return patience == Nanoseconds{0} || awaitInput(descriptors, Nanoseconds{0}) ? now : deadline;
    }
    return timekeeper_->idle(now + patience, [&](Nanoseconds span) { return awaitInput(descriptors, span); });
}

}  // namespace glassbox::emu
