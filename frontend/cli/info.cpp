// glassbox info: what a file holds, and what it would open.

#include <fmt/format.h>

#include "emu/host/raw_disk.h"
#include "emu/saved/kept_files.h"
#include "emu/saved/machine_state.h"
#include "emu/saved/recording.h"
#include "emu/saved/saved_image.h"
#include "frontend/cli/subcommands.h"
#include "frontend/options/host_needs.h"
#include "frontend/options/saved_options.h"

namespace glassbox::frontend {

namespace {

using emu::quote;

void print(std::string_view key, std::string_view value) { fmt::print("{:<14}{}\n", key, value); }

void describeMachine(const RunOptions& saved) {
    const devices::BoardConfig& config = saved.config;
    print("machine", fmt::format("{}, revision {}", saved.board->name, config.revision));
    print("CPUs", fmt::format("{} of {}", config.cpuCount, quote(config.cpu)));
    print("RAM", fmt::format("{:g} MiB", static_cast<double>(config.ramBytes) / (1 << 20)));
    if (!config.commandLine.empty()) {
        print("command line", quote(config.commandLine));
    }
    if (saved.host.seed) {
        print("seed", std::to_string(*saved.host.seed));
    }
}

void describeDisks(const RunOptions& saved, const emu::ArchiveReader& archive, bool isSnapshot) {
    for (const devices::DriveConfig& drive : saved.config.drives) {
        if (drive.disk.path.empty()) {
            continue;
        }
        std::string_view part = "what was read from";
        if (isSnapshot && emu::SavedImage{archive, drive.disk.path}.hasCopy()) {
            part = "a copy of";
        } else if (isSnapshot) {
            part = drive.disk.isReadOnly ? "a hash of" : "a hash of, and temporary writes to,";
        }
        print("holds", fmt::format("{} the {} {}", part, drive.role(), quote(drive.disk.path)));
    }
}

void describeOpening(const std::vector<HostNeed>& needs) {
    for (const HostNeed& need : needs) {
        print("opens", need.flag.empty() ? need.what : fmt::format("{}, given {}", need.what, need.flag));
    }
    if (needs.empty()) {
        print("opens", "nothing else");
    }
}

void describeArchive(const std::string& path) {
    const emu::ArchiveReader archive{"file", path};
    const bool isSnapshot = archive.find(kSnapshotRecord) != nullptr;
    if (!isSnapshot && archive.find(kRecordingRecord) == nullptr) {
        archive.fail("truncated");
    }
    const RunOptions saved = loadOptions(archive);
    print("kind", fmt::format("{}, format {}", isSnapshot ? "snapshot" : "recording", archive.version()));
    describeMachine(saved);
    if (!isSnapshot) {
        const auto [end, status] = emu::Replay::summarise(archive);
        print("ends", fmt::format("at step {}, after {:.3f} s, {}", end.steps,
                                  std::chrono::duration<double>(end.time).count(),
                                  status ? fmt::format("with status {}", *status) : "cut short"));
    }
    print("holds", archive.find(emu::kStateRecord) != nullptr ? "the guest's RAM, CPUs and devices"
                                                              : "a run from power-on");
    for (const auto& [role, name] : emu::KeptFiles{&archive}.listSource()) {
        print("holds", fmt::format("the file {}, as its {}", quote(name), quote(role)));
    }
    describeDisks(saved, archive, isSnapshot);
    describeOpening(isSnapshot ? hostNeedsOf(saved, archive) : std::vector<HostNeed>{});
}

std::string_view formatOf(const emu::DiskSpec& link) {
    return link.format == emu::DiskSpec::Format::Qcow2 ? "qcow2" : "raw";
}

void describeImage(const std::string& path) {
    const emu::ImageChain chain =
        emu::findChain("file", {.path = path, .isReadOnly = true, .isLocked = false});
    const std::span links{chain.links};
    const u64 size = emu::openChain("file", links.first(1))->size();
    print("kind", fmt::format("{} image", formatOf(links.front())));
    print("size", fmt::format("{} bytes", size));
    std::vector<HostNeed> needs;
    for (const emu::DiskSpec& link : links.subspan(1)) {
        needs.push_back({fmt::format("the {} backing file {}", formatOf(link), quote(link.path))});
    }
    if (!chain.forbidden.empty()) {
        needs.push_back(
            {"the backing file " + quote(chain.forbidden), emu::flagToAllowBacking(chain.forbidden)});
    }
    describeOpening(needs);
}

}  // namespace

ExitStatus infoCommand(Arguments arguments) {
    bool wantsHelp = false;
    const std::vector<Flag> flags{
        {"--help", "", "print this help", [&](std::string_view) { wantsHelp = true; }, "-h"}};
    const std::vector<std::string_view> paths = parseFlags(arguments, flags);
    if (wantsHelp) {
        printHelp("glassbox info FILE", flags);
        return ExitStatus::Success;
    }
    if (paths.size() != 1) {
        throw emu::InputError("info needs one snapshot, recording or disk image");
    }
    const std::string path{paths.front()};
    // Opened as a disk, so that a pipe is refused and not waited for.
    if (emu::isArchive(emu::RawDisk{"file", {.path = path, .isReadOnly = true, .isLocked = false}}.file())) {
        describeArchive(path);
    } else {
        describeImage(path);
    }
    return ExitStatus::Success;
}

}  // namespace glassbox::frontend
