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

}  // namespace

Host::Host(CharStream& serial, std::optional<u64> seed) : serial_(serial), seeded_(seed) {}

void Host::flush() {
    for (CharStream* stream : outputs_) {
        stream->flush();
    }
}

u64 Host::drawEntropy() {
    if (seeded_) {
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

bool Host::awaitInput(const InputQueue& inputs, Nanoseconds patience) const {
    const bool hasRoom = inputs.waiting(Channel::Serial) < kMostUnreadInput;
    pollfd input{hasRoom ? serial_.inputDescriptor() : CharStream::kNoInput, POLLIN};  // Negative: ignored.
    const std::chrono::seconds second{1};
    const timespec timeout{patience / second, (patience % second).count()};
    return ppoll(&input, 1, &timeout, nullptr) > 0;
}

void Host::exchange(InputQueue& inputs) {
    flush();
    if (!hasInputEnded() && awaitInput(inputs, Nanoseconds{0})) {
        inputs.push(Channel::Serial, serial_.receive());
    }
}

Nanoseconds Host::idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) {
    flush();
    pacer_.beginIdle(now, hostNow());
    Nanoseconds reached = pacer_.virtualTime(hostNow());
    for (bool hasInput = false; !hasInput && reached < deadline; reached = pacer_.virtualTime(hostNow())) {
        hasInput = awaitInput(inputs, deadline - reached);
    }
    pacer_.endIdle(hostNow());
    return std::min(reached, deadline);
}

}  // namespace glassbox::emu
