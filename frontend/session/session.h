#pragma once

#include "emu/debug/symbols.h"
#include "emu/host/file.h"
#include "emu/host/interruption.h"
#include "emu/host/user_network.h"
#include "frontend/session/archivist.h"
#include "frontend/session/consoles.h"
#include "frontend/session/profile.h"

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
    Archivist& archivist() { return archivist_; }
    emu::FileClaims& claims() { return options_.config.media->claims(); }
    // Those of the -kernel file are read at the first call, since most runs need none.
    emu::Symbols& symbols();
    // Why they could not be read, if so.
    const std::string& symbolWarning() const { return symbolWarning_; }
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
    void startTrace();
    void writeTrace(std::span<const u8> lines);
    void requireOutput();
    void openNetworks();
    ExitStatus reportVerdict(const emu::RunStop& stop);

    RunOptions options_;
    emu::Referee referee_;
    emu::Host host_;
    std::list<emu::UserNetwork> networks_;
    std::optional<emu::Interruption> interruption_;
    Archivist archivist_;
    Shell shell_;
    Monitor monitor_;
    Consoles consoles_;
    std::optional<emu::File> screenshot_;
    std::optional<emu::File> traceFile_;
    std::optional<emu::Listener> gdbListener_;
    std::string outputFailure_;
    emu::Symbols symbols_;
    bool hasKernelSymbols_ = false;
    std::string symbolWarning_;
    std::unique_ptr<emu::Machine> machine_;
    std::optional<emu::RunControl> control_;
    std::optional<Profile> profile_;
};

}  // namespace glassbox::frontend
