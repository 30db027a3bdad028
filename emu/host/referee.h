#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "emu/base/clock.h"
#include "emu/host/pattern.h"
#include "emu/io/char_sink.h"

namespace glassbox::emu {

// Decides a run by the lines that the guest prints, or by the host's clock. The first verdict stands.
class Referee {
public:
    enum class Verdict : u8 { Pass, Fail, TimeOut };
    struct Rules {
        std::vector<Pattern> passOn, failOn;
        std::optional<Nanoseconds> timeLimit;
    };
    // A longer match may be missed, since only the end of an endless line is kept.
    static constexpr std::size_t kLongestMatch = 4096;

    // The time starts now.
    Referee(Rules rules, std::function<void(Verdict)> announce);
    Referee(const Referee&) = delete;
    Referee& operator=(const Referee&) = delete;

    // What to give the guest in place of `output`. Each has lines of its own.
    CharSink& watch(CharSink& output);
    // Between two slices of the run. A line that stays unfinished for a whole slice is judged as it is.
    void poll();
    // The guest idles, so its unfinished lines may be prompts. Returns whether they decide the run.
    bool judgeUnfinishedLines();
    // The run is over, and with it the last lines.
    void finishLines();

    std::optional<Verdict> verdict() const { return verdict_; }
    // kNever if there is no limit.
    Nanoseconds timeLeft() const;

private:
    class Reader final : public CharSink {
    public:
        Reader(Referee& referee, CharSink& output) : referee_(referee), output_(output) {}

        void put(u8 byte) override;
        void poll();
        void judgeUnfinished();
        void finish();
        bool isAmidLine() const { return !line_.empty(); }

    private:
        Referee& referee_;
        CharSink& output_;
        std::string line_;
        std::size_t first_ = 0;  // 1 once the line has lost its start, so that ^ cannot match.
        bool hasNews_ = false;
        bool wasPolled_ = false;
    };

    void judge(const std::function<bool(const Pattern&)>& matches);
    void decide(Verdict verdict);

    Rules rules_;
    std::function<void(Verdict)> announce_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::deque<Reader> readers_;
    std::optional<Verdict> verdict_;
};

}  // namespace glassbox::emu
