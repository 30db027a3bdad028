#pragma once

#include "devices/boards/board.h"
#include "emu/debug/trace_log.h"
#include "emu/host/char_stream.h"
#include "emu/host/referee.h"
#include "emu/saved/archive.h"
#include "frontend/cli/commands.h"
#include "frontend/gdb/socket.h"

namespace glassbox::cli {

// What the user sees of a run.
enum class Face : u8 { Plain, Debugger };

struct RunOptions {
    Face face = Face::Plain;
    const devices::Board* board = nullptr;
    devices::BoardConfig config;
    emu::StreamSpec serial;
    std::optional<emu::StreamSpec> debugConsole;
    emu::StreamSpec virtioConsole;
    emu::StreamSpec semihostingConsole{emu::StreamSpec::Kind::Stderr};
    emu::Referee::Rules rules;
    std::string screenshot;
    std::vector<std::string> symbolFiles;
    emu::TraceOptions trace;
    std::string traceFile;
    std::optional<gdb::Endpoint> gdb;
    std::optional<u64> seed;
    u64 stepLimit = emu::Machine::kNoStepLimit;
    std::string savePath, restorePath, recordPath, replayPath;
    std::shared_ptr<const emu::ArchiveReader> source;  // What is restored or replayed.
    u64 historyBytes = u64{1} << 30;
    bool showsScreen = false;
    bool stopsAtMagicBreakpoints = false;
    bool reboots = true;
    bool usesSnapshots = false;
    bool startsPaused = false;
    bool printsDigest = false;
    bool printsStats = false;
    bool writesPerfMap = false;

    bool isReplay() const { return !replayPath.empty(); }
};

// Empty if the arguments only asked for help, which has then been printed. Throws InputError.
std::optional<RunOptions> parseRunOptions(Arguments arguments, std::string_view system, Face face);

}  // namespace glassbox::cli
