#include "emu/host/referee.h"

#include <algorithm>
#include <utility>

namespace glassbox::emu {

void Referee::Reader::put(u8 byte) {
    output_.put(byte);
    if (byte == '\n') {
        return finish();
    }
    if (byte == '\r') {
        return;
    }
    line_.push_back(static_cast<char>(byte));
    hasNews_ = true;
    if (line_.size() > 2 * kLongestMatch) {
        judgeUnfinished();
        line_.erase(0, kLongestMatch - 1);
        first_ = 1;
    }
}

void Referee::Reader::poll() {
    if (std::exchange(wasPolled_, isAmidLine())) {
        judgeUnfinished();
    }
}

// The match must hold whether a letter or a space comes next, so that $ and \b wait for what does.
void Referee::Reader::judgeUnfinished() {
    if (std::exchange(hasNews_, false)) {
        referee_.judge([this](const Pattern& pattern) {
            return pattern.occursIn(line_ + 'a', first_, line_.size()) &&
                   pattern.occursIn(line_ + ' ', first_, line_.size());
        });
    }
}

void Referee::Reader::finish() {
    referee_.judge([this](const Pattern& pattern) { return pattern.occursIn(line_, first_, line_.size()); });
    line_.clear();
    first_ = 0;
    hasNews_ = wasPolled_ = false;
}

Referee::Referee(Rules rules, std::function<void(Verdict)> announce)
    : rules_(std::move(rules)), announce_(std::move(announce)) {}

CharSink& Referee::watch(CharSink& output) {
    return rules_.passOn.empty() && rules_.failOn.empty() ? output : readers_.emplace_back(*this, output);
}

void Referee::poll() {
    std::ranges::for_each(readers_, &Reader::poll);
    if (timeLeft() == Nanoseconds{0}) {
        judgeUnfinishedLines();
        decide(Verdict::TimeOut);
    }
}

bool Referee::judgeUnfinishedLines() {
    const std::optional<Verdict> before = verdict_;
    std::ranges::for_each(readers_, &Reader::judgeUnfinished);
    return verdict_ != before;
}

void Referee::finishLines() {
    for (Reader& reader : readers_) {
        if (reader.isAmidLine()) {
            reader.finish();
        }
    }
}

Nanoseconds Referee::timeLeft() const {
    if (!rules_.timeLimit || verdict_) {
        return kNever;
    }
    return std::max(*rules_.timeLimit - (std::chrono::steady_clock::now() - start_), Nanoseconds{0});
}

void Referee::judge(const std::function<bool(const Pattern&)>& matches) {
    if (std::ranges::any_of(rules_.failOn, matches)) {
        decide(Verdict::Fail);
    } else if (std::ranges::any_of(rules_.passOn, matches)) {
        decide(Verdict::Pass);
    }
}

void Referee::decide(Verdict verdict) {
    if (!verdict_) {
        verdict_ = verdict;
        announce_(verdict);
    }
}

}  // namespace glassbox::emu
