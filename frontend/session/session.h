#pragma once

#include "emu/host/file.h"
#include "emu/host/interruption.h"
#include "emu/host/user_network.h"
#include "frontend/session/archivist.h"
#include "frontend/session/consoles.h"
#include "frontend/session/observers.h"
#include "frontend/session/profile.h"
#include "frontend/session/reporter.h"
#include "frontend/session/sound_desk.h"
#include "frontend/session/symbol_keeper.h"
#include "frontend/vnc/server.h"

namespace glassbox::frontend {

// A machine that is wired to the host as the flags ask.
class Session {
public:
    // Builds the machine and boots it. Throws InputError.
    explicit Session(RunOptions options);

    const RunOptions& options() const { return options_; }
    emu::Machine& machine() { return *machine_; }
    emu::Host& host() { return host_; }
    emu::RunControl& control() { return *control_; }
    Shell& shell() { return shell_; }
    Monitor& monitor() { return monitor_; }
    qmp::Server& qmp() { return qmp_; }
    Reporter& reporter() { return *reporter_; }
    Archivist& archivist() { return archivist_; }
    emu::FileClaims& claims() { return options_.config.media->claims(); }
    emu::Symbols& symbols() { return symbols_.symbols(); }
    const std::string& symbolWarning() const { return symbols_.warning(); }
    // Booting has written the file that was asked for, and nothing is to run.
    bool isOnlyADump() const { return !options_.config.dumpDtb.empty(); }

    // Null unless the flags ask for gdb.
    const emu::Listener* gdbListener() const { return gdbListener_ ? &*gdbListener_ : nullptr; }
    std::unique_ptr<emu::Debugger> makeDebugger();
    // conclude() reports it, once the snapshot and the recording are safe.
    void noteOutputFailure(std::string cause) { outputFailure_ = std::move(cause); }
    // Says how it ended, and writes what the flags ask for at exit.
    ExitStatus conclude(const emu::RunStop& stop);

private:
    void claimFiles();
    void openOutputs();
    void beginOutputs();
    void failToObserve(const emu::InputError& failure);
    void requireOutput();
    void openNetworks();
    void openRemoteControls();
    void takeOutLostMedia();
    emu::SoundSink* openVoice(const std::string& audiodev);
    ExitStatus reportVerdict(const emu::RunStop& stop);

    RunOptions options_;
    emu::Referee referee_;
    emu::Host host_;
    std::vector<std::unique_ptr<emu::HostNetwork>> networks_;
    std::optional<emu::Interruption> interruption_;
    Archivist archivist_;
    SoundDesk sound_{options_};
    Shell shell_;
    Monitor monitor_;
    qmp::Server qmp_{shell_};
    Consoles consoles_;
    SymbolKeeper symbols_;
    Observers observers_;
    std::optional<emu::File> screenshot_;
    std::optional<emu::Listener> gdbListener_;
    std::string outputFailure_;
    std::unique_ptr<emu::Machine> machine_;
    std::optional<emu::RunControl> control_;
    std::optional<Reporter> reporter_;
    std::optional<Profile> profile_;
    std::optional<vnc::Server> vnc_;
};

}  // namespace glassbox::frontend
