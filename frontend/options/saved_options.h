#pragma once

#include "frontend/options/run_options.h"

// The part of the options that a snapshot or a recording holds.
namespace glassbox::frontend {

// The record after which a file holds all that is needed to start.
inline constexpr std::string_view kSnapshotRecord = "snapshot", kRecordingRecord = "recording";

// That of --restore or --replay, if either is given. Throws InputError, also if it is of the other kind.
std::shared_ptr<const emu::ArchiveReader> openSource(const RunOptions& options);

void saveOptions(emu::ArchiveWriter& archive, RunOptions options);
// These throw InputError.
RunOptions loadOptions(const emu::ArchiveReader& archive);
// Flags may repeat what the file says of the machine, but not change it. See lendHost() for what
// comes first.
void requireSameMachine(RunOptions given, const RunOptions& saved, const emu::ArchiveReader& archive);
[[noreturn]] void refuseOtherMachine(const emu::ArchiveReader& archive, std::string_view what);

}  // namespace glassbox::frontend
