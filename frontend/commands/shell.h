#pragma once

#include "emu/host/file_claims.h"
#include "emu/host/peer.h"
#include "frontend/commands/command.h"

namespace glassbox::frontend {

// Carries out command lines for the monitor, gdb and the window. It is also the peer of the host through
// which commands reach the machine from outside, with keys or with the wish to quit.
class Shell final : public emu::Peer {
public:
    // Commands write to no file that is claimed.
    explicit Shell(const emu::FileClaims& claims) : claims_(claims) {}

    // A front end may bring commands that make sense only there. Both throw InputError.
    Reply run(std::string_view line, emu::Debugger& debugger, std::span<const Command> ownCommands = {});
    static Command::Effect effectOf(std::string_view line);

    const emu::FileClaims& claims() const { return claims_; }
    void type(std::span<const u8> scanCodes) {
        keys_.insert(keys_.end(), scanCodes.begin(), scanCodes.end());
    }
    // The farewell is printed at exit, unless it is empty.
    void quit(std::string farewell) { farewell_ = std::move(farewell); }
    std::string farewell() const { return farewell_.value_or(""); }

    emu::Nanoseconds prepareToWait(const emu::InputQueue&, std::vector<pollfd>&) override;
    void exchange(emu::InputQueue& inputs) override;
    bool mayBringInput() const override { return !keys_.empty(); }
    bool wantsToQuit() const override { return farewell_.has_value(); }

private:
    const emu::FileClaims& claims_;
    std::vector<u8> keys_;
    std::optional<std::string> farewell_;
};

}  // namespace glassbox::frontend
