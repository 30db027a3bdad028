#include "emu/time/transcript.h"

#include <algorithm>
#include <vector>

#include "emu/host/mailbox.h"

namespace glassbox::emu {

namespace {
constexpr u64 kMostKeptBytes = 16 << 20;
// A terminal that starts afresh reads this much of what led up to the position.
constexpr u64 kMostRepeatedBytes = 256 << 10;
}  // namespace

void Transcript::put(u8 byte) {
    console_->put(byte);
    if (position_++ == end()) {
        bytes_.push_back(byte);
    }
    if (bytes_.size() > kMostKeptBytes) {
        bytes_.pop_front();
        ++first_;
    }
}

void Transcript::moveTo(u64 position) {
    answered_ = end();
    position_ = position;
}

void Transcript::forgetFuture() {
    first_ = std::min(first_, position_);
    bytes_.resize(position_ - first_);
    answered_ = std::min(answered_, position_);
}

void Transcript::show(Mailbox& mailbox, bool isPast) {
    if (position_ < shown_ || std::min(position_, answered_) > shown_ + kMostRepeatedBytes) {
        mailbox.restartOutput();
        shown_ = position_ - std::min(position_, kMostRepeatedBytes);
    }
    const auto showUpTo = [&](u64 last, bool isOld) {
        if (const u64 from = std::max(shown_, first_); from < last) {
            mailbox.addOutput(std::vector(bytes_.begin() + (from - first_), bytes_.begin() + (last - first_)),
                              isOld);
        }
        shown_ = std::max(shown_, last);
    };
    showUpTo(std::min(position_, answered_), true);
    showUpTo(position_, isPast);
}

}  // namespace glassbox::emu
