#pragma once

#include "devices/boards/board.h"
#include "emu/control/run_control.h"
#include "emu/host/host.h"
#include "emu/host/network_spec.h"
#include "emu/saved/archive.h"
#include "frontend/base/program.h"
#include "frontend/options/audio_spec.h"
#include "frontend/options/chardev_flags.h"
#include "frontend/options/symbol_flags.h"
#include "frontend/options/trace_flags.h"

namespace glassbox::frontend {

// What the user sees of a run.
enum class Face : u8 { Plain, Debugger, Library };

struct RunOptions {
    Face face = Face::Plain;
    const devices::Board* board = nullptr;
    devices::BoardConfig config;
    std::string name;
    Chardev serial;
    emu::CharSink* ownSerial = nullptr;  // A library's user takes its place.
    std::vector<Chardev> furtherSerials;
    std::optional<Chardev> debugConsole, monitor;
    std::vector<Chardev> qmp;
    std::optional<emu::Endpoint> vnc;
    Chardev virtioConsole;
    std::vector<Chardev> furtherVirtioPorts;
    Chardev semihostingConsole{{emu::StreamSpec::Kind::Stderr}};
    std::vector<emu::NetworkSpec> networks;  // Those of the config, in their order.
    std::vector<AudioSpec> audio;
    emu::Referee::Rules rules;
    std::string screenshot;
    SymbolOptions symbols;
    ObserverOptions observed;
    std::string pidFile;
    std::optional<emu::Endpoint> gdb;
    emu::Host::Options host;
    emu::RunControl::Rules control;
    std::string savePath, restorePath, recordPath, replayPath;
    std::shared_ptr<const emu::ArchiveReader> source;  // What is restored or replayed.
    u64 historyBytes = u64{1} << 30;
    bool showsScreen = false;
    bool stopsAtMagicBreakpoints = false;
    bool failsOnWarning = false;
    bool asksForKvm = false;
    bool usesSnapshots = false;
    bool startsPaused = false;
    bool isDaemon = false;
    bool printsDigest = false;
    bool printsStats = false;
    bool writesPerfMap = false;

    bool hasTablet() const { return config.has(devices::kVirtioTablet) || config.has(devices::kUsbTablet); }
    std::string title() const { return name.empty() ? "Glassbox" : "Glassbox (" + name + ")"; }
    bool isDebugged() const { return gdb || face == Face::Debugger; }
    bool isReplay() const { return !replayPath.empty(); }
};

// Empty if the arguments only asked for help, which has then been printed. Throws InputError.
std::optional<RunOptions> parseRunOptions(Arguments arguments, std::string_view system, Face face);

}  // namespace glassbox::frontend
