#pragma once

#include <set>
#include <utility>

#include "emu/host/disk_image.h"
#include "emu/host/file_claims.h"
#include "emu/host/peer.h"
#include "frontend/commands/command.h"
#include "frontend/commands/pointer.h"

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

    // For savevm and loadvm, which are refused without them.
    struct Snapshots {
        std::function<void(const std::string&name)> keep, returnTo;
    };
    Snapshots& snapshots() { return snapshots_; }

    // Opens a medium for a drive. Without it, none can be put in.
    using Opener = std::function<std::shared_ptr<emu::Disk>(const emu::DiskSpec&)>;
    Opener& mediumOpener() { return openMedium_; }

    const emu::FileClaims& claims() const { return claims_; }
    // It reaches the machine at the host's next turn.
    void post(emu::Channel channel, std::span<const u8> bytes) {
        posted_.emplace_back(channel, std::vector<u8>{bytes.begin(), bytes.end()});
    }
    // What commands have done, for QMP's events.
    enum class Deed : u8 { Reset, Return, PowerDown, Dump };
    void note(Deed deed) { deeds_.insert(deed); }
    std::set<Deed> takeDeeds() { return std::exchange(deeds_, {}); }
    void noteDump(u64 bytes) {
        dumpedBytes_ = bytes;
        note(Deed::Dump);
    }
    u64 dumpedBytes() const { return dumpedBytes_; }
    Pointer& pointer() { return pointer_; }
    // The farewell is printed at exit, unless it is empty.
    void quit(std::string farewell) { farewell_ = std::move(farewell); }
    std::string farewell() const { return farewell_.value_or(""); }

    emu::Nanoseconds prepareToWait(const emu::InputQueue&, std::vector<pollfd>&) override;
    void exchange(emu::InputQueue& inputs) override;
    bool mayBringInput() const override { return !posted_.empty(); }
    bool wantsToQuit() const override { return farewell_.has_value(); }

private:
    const emu::FileClaims& claims_;
    Snapshots snapshots_;
    Opener openMedium_;
    std::set<Deed> deeds_;
    u64 dumpedBytes_ = 0;
    std::vector<std::pair<emu::Channel, std::vector<u8>>> posted_;
    Pointer pointer_{std::bind_front(&Shell::post, this)};
    std::optional<std::string> farewell_;
};

}  // namespace glassbox::frontend
