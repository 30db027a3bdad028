#pragma once

#include "emu/debug/symbols.h"
#include "emu/host/file_claims.h"
#include "emu/host/peer.h"
#include "emu/io/char_sink.h"
#include "emu/machine/machine.h"

namespace glassbox::cli {

// QEMU's human monitor. Lines come in while the host has its turn, and wait until the run can attend to them.
class Monitor final : public emu::Peer {
public:
    static constexpr std::string_view kPrompt = "(qemu) ";  // Scripts wait for it.

    // What runs the machine.
    class Driver {
    public:
        virtual ~Driver() = default;
        virtual emu::Machine& machine() = 0;
        virtual const emu::Symbols& symbols() = 0;
        virtual const emu::FileClaims& claims() = 0;
        virtual bool isRunning() const = 0;
        virtual void pause() = 0;
        virtual void resume() = 0;
        virtual void reset() = 0;
    };

    // Under the debugger's window nothing serves it.
    explicit Monitor(bool isServed) : isServed_(isServed) {}

    // Ends each line as a terminal in raw mode needs.
    static void print(emu::CharSink& output, std::string_view text);
    bool isServed() const { return isServed_; }
    void enter(std::string line, emu::CharSink& output) { lines_.push_back({std::move(line), &output}); }
    // Carries out the lines that have been entered.
    void serve(Driver& driver);
    void quit(std::string farewell) { farewell_ = std::move(farewell); }
    const std::optional<std::string>& farewell() const { return farewell_; }

    emu::Nanoseconds prepareToWait(const emu::InputQueue&, std::vector<pollfd>&) override;
    void exchange(emu::InputQueue& inputs) override;
    bool mayBringInput() const override { return !lines_.empty() || !keys_.empty(); }
    bool wantsToQuit() const override { return farewell_.has_value(); }

private:
    struct Line {
        std::string text;
        emu::CharSink* output;
    };
    struct Command;
    struct Request;

    static std::span<const Command> commands();
    std::string run(std::string_view line, Driver& driver);

    const bool isServed_;
    std::vector<Line> lines_;
    std::vector<u8> keys_;
    unsigned cpu_ = 0;
    std::optional<std::string> farewell_;
};

}  // namespace glassbox::cli
