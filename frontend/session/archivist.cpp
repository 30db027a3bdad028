#include "frontend/session/archivist.h"

#include <fmt/core.h>

#include "emu/host/paths.h"
#include "emu/machine/digest.h"
#include "emu/saved/machine_state.h"
#include "emu/saved/recorded_disk.h"
#include "frontend/options/saved_options.h"

namespace glassbox::frontend {

namespace {

constexpr std::string_view kNoImages = "a replay has only parts of its disks, so it cannot be saved";

using Use = emu::FileClaims::Use;

std::string previousPath(const std::string& snapshot) { return emu::resolvedPath(snapshot) + ".previous"; }

}  // namespace

Archivist::Archivist(RunOptions& options, emu::Host& host)
    : options_(options), host_(host), files_(options.source.get()) {
    const bool isDebugged = options.isDebugged();
    if (options.source) {
        claims().add(Use::Input, options.isReplay() ? "recording" : "snapshot", options.source->path());
    }
    claims().add(Use::Product, "recording", options.recordPath);
    if (!options.savePath.empty()) {
        claims().add(Use::Product, "snapshot", fileLostBySaving(options.savePath));
        snapshot_.emplace("snapshot", options.savePath);
    }
    if (!options.recordPath.empty()) {
        recording_.emplace("recording", options.recordPath);
    }
    const bool hasHistory = (isDebugged && options.historyBytes != 0) || options.face == Face::Library;
    if (recording_ || options.isReplay() || hasHistory) {
        journal_.emplace(host);
    }
    if (hasHistory) {
        history_.emplace(*journal_, options.historyBytes);
    }
    if (options.face != Face::Library) {
        rewinder_.stopTracking();
    }
    keepsFiles_ = journal_ || snapshot_ || options.source || options.face == Face::Debugger;
    options.config.media = std::shared_ptr<Media>(static_cast<Media*>(this), [](Media*) {});
}

emu::File Archivist::openFile(std::string_view role, const std::string& name, const Finder& find) {
    if (!keepsFiles_) {
        return {role, unkeptPaths_[{std::string{role}, name}] = claimFile(role, name, find)};
    }
    return files_.open(role, name, [&] { return claimFile(role, name, find); });
}

std::shared_ptr<emu::Disk> Archivist::openDisk(std::string_view role, const emu::DiskSpec& spec) {
    std::string key = spec.path;
    while (disks_.contains(key)) {
        key += '+';
    }
    std::optional<emu::SavableDisk>& image = disks_[key];
    std::shared_ptr<emu::Disk> disk;
    if (options_.isReplay()) {
        if (snapshot_) {
            throw emu::InputError(fmt::format("--save: {}", kNoImages));
        }
        disk = emu::replayDisk(*options_.source, key);
    } else {
        if (options_.source) {
            image.emplace(role, spec, printNotice, *options_.source, key);
        } else {
            image.emplace(role, spec, printNotice);
        }
        claimImage(role, image->files());
        disk = image->disk();
    }
    disk = blockKeepers_[key] = rewinder_.watch(disk);
    disk = recording_ ? emu::recordDisk(disk, *recording_, key) : disk;
    disk = history_ ? history_->disks().watch(disk, image ? image->keeper() : nullptr) : disk;
    return journal_ ? journal_->watch(disk) : disk;
}

emu::CharSink& Archivist::watchConsole(emu::CharSink& console) {
    return options_.face == Face::Debugger ? transcript().watch(watch(console)) : watch(console);
}

void Archivist::showConsole(emu::Mailbox& mailbox) {
    transcript().show(mailbox, journal_ && journal_->isPast());
}

void Archivist::start(emu::Machine& machine) {
    const emu::ArchiveReader* source = options_.source.get();
    const bool isRestored =
        source != nullptr && (!options_.isReplay() || source->find(emu::kStateRecord) != nullptr);
    machine_ = &machine;
    if (source != nullptr) {
        source->decode(
            source->require("host"), [this](emu::StateVisitor& v) { host_.visitState(v); },
            emu::IfAbsent::Keep);
    }
    if (isRestored) {
        emu::restoreMachine(*source, machine);
    }
    if (journal_) {
        journal_->attach(machine);
    }
    if (recording_) {
        recorder_.emplace(*recording_, *journal_, machine, history_.has_value());
    }
    if (options_.isReplay()) {
        replay_.emplace(*source, *journal_, machine.moment());
        journal_->playDue();
    } else if (!isRestored) {
        outside().boot(machine);
    }
    if (recording_) {
        describeStart(*recording_, isRestored);
        recording_->add(std::string(kRecordingRecord), emu::noFields);
        recording_->publish(false);
        recording_->endAtFailure([this](std::string_view cause) {
            printNotice(fmt::format("{}; the recording ends before step {}, and the guest runs on", cause,
                                    machine_->steps()));
        });
    }
    if (history_ && options_.face != Face::Library) {
        history_->begin(machine);
    }
}

void Archivist::announce() const {
    for (const auto& [key, image] : disks_) {
        if (image && !image->remark().empty()) {
            printNotice(image->remark());
        }
    }
}

void Archivist::describeStart(emu::ArchiveWriter& archive, bool holdsState) {
    saveOptions(archive, options_);
    archive.add("host", emu::noFields,
                emu::encodeFields([this](emu::StateVisitor& v) { host_.visitState(v); }));
    for (const auto& [key, path] : unkeptPaths_) {
        files_.open(key.role, key.name, [found = path] { return found; });
    }
    files_.save(archive);
    if (holdsState) {
        emu::saveMachine(archive, *machine_);
    }
}

// A snapshot may follow the one that the run began from under the same name, and that one is then moved.
std::string Archivist::fileLostBySaving(const std::string& path) const {
    const bool followsSource = !options_.restorePath.empty() && emu::isSameFile(path, options_.restorePath);
    return followsSource ? previousPath(path) : path;
}

void Archivist::writeSnapshot(emu::ArchiveWriter& archive) {
    for (const auto& [key, image] : disks_) {
        if (!image) {
            throw emu::InputError(std::string(kNoImages));
        }
        image->save(archive, key);
    }
    describeStart(archive, true);
    archive.add(std::string(kSnapshotRecord), emu::noFields);
    const std::string lost = fileLostBySaving(archive.path());
    archive.publish(true, lost == archive.path() ? "" : lost);
}

void Archivist::save(const std::string& path) {
    if (!emu::isSameFile(path, options_.savePath)) {
        claims().check(Use::Product, "snapshot", fileLostBySaving(path));
    }
    emu::ArchiveWriter archive("snapshot", path);
    writeSnapshot(archive);
}

// The disks' blocks are added as they were at the start, so the machine goes there and back.
void Archivist::saveRecording(const std::string& path, const emu::Rewinder::Copy& start) {
    claims().check(Use::Product, "recording", path);
    emu::ArchiveWriter archive("recording", path);
    const emu::Rewinder::Copy present = rewinder_.take(*machine_);
    try {
        rewinder_.putBack(*machine_, start);
        for (const auto& [key, keeper] : blockKeepers_) {
            const std::shared_ptr<emu::Disk> disk = emu::recordDisk(keeper, archive, key);
            std::vector<u8> block(emu::BlockKeeper::kBlockBytes);
            for (const u64 offset : keeper->blocksRead()) {
                disk->read(offset, std::span{block}.first(std::min<u64>(
                                       block.size(), disk->size() - std::min(offset, disk->size()))));
            }
        }
        describeStart(archive, true);
    } catch (const emu::InputError&) {
        rewinder_.putBack(*machine_, present);
        throw;
    }
    rewinder_.putBack(*machine_, present);
    archive.add(std::string(kRecordingRecord), emu::noFields);
    emu::addWholeRun(archive, *journal_, *machine_);
    archive.publish(true);
}

void Archivist::keep(const std::string& name) {
    save(name.ends_with(".gbx") ? name : name + ".gbx");
    kept_[name] = rewinder_.take(*machine_);
}

void Archivist::returnTo(const std::string& name) {
    if (!kept_.contains(name)) {
        throw emu::InputError(fmt::format(
            "this run has saved no {}; --restore starts from the file of an earlier run", emu::quote(name)));
    }
    if (recording_) {
        throw emu::InputError("a run that is being recorded cannot return to a snapshot");
    }
    if (journal_) {
        journal_->startNewFuture();
    }
    rewinder_.putBack(*machine_, kept_.at(name));
    host_.notePause();
    if (journal_) {
        journal_->restart();
    }
    if (history_ && history_->hasBegun()) {
        history_->begin(*machine_);
    }
}

ExitStatus Archivist::concludeReplay(ExitStatus status) {
    const std::string digest = emu::digestOf(*machine_);
    printDigest(machine_->steps(), digest);
    if (const std::optional<std::string> difference = replay_->compare(*machine_, digest)) {
        printNotice(*difference);
        return ExitStatus::Departed;
    }
    if (!replay_->exitStatus()) {
        printNotice(fmt::format("the recording was cut short, and ends at step {}", machine_->steps()));
    }
    return status == ExitStatus::Success ? static_cast<ExitStatus>(replay_->exitStatus().value_or(0))
                                         : status;
}

ExitStatus Archivist::conclude(ExitStatus status) {
    status = hasReplayedAll() ? concludeReplay(status) : status;
    if (recorder_) {
        recorder_->finish(static_cast<u8>(status));
        if (recording_->hasEnded()) {
            printNotice(
                fmt::format("the recording {} lacks the end of this run", emu::quote(recording_->path())));
        }
    }
    if (snapshot_) {
        writeSnapshot(*snapshot_);
    }
    return status;
}

void Archivist::requireFlushedDisks() const {
    for (const auto& [key, image] : disks_) {
        if (image) {
            image->requireFlushed();
        }
    }
}

}  // namespace glassbox::frontend
