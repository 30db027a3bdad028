#pragma once

#include "emu/host/host.h"
#include "emu/saved/kept_files.h"
#include "emu/saved/recording.h"
#include "emu/saved/savable_disk.h"
#include "emu/time/history.h"
#include "emu/time/rewinder.h"
#include "frontend/options/run_options.h"

namespace glassbox::frontend {

// Sees to all that the flags ask for about a run's past: snapshots, recordings and the debugger's history.
// A run that asks for none of it has no journal. Failures are InputErrors.
class Archivist final : private emu::Media {
public:
    // Becomes the Media in the options.
    Archivist(RunOptions& options, emu::Host& host);

    // What to give the machine in place of these.
    emu::Outside& outside() { return journal_ ? static_cast<emu::Outside&>(*journal_) : host_; }
    template <typename Sink>
    Sink& watch(Sink& output) {
        return journal_ ? journal_->watch(output) : output;
    }
    emu::CharSink& watchConsole(emu::CharSink& console);
    void showConsole(emu::Mailbox& mailbox);

    // Boots the machine, or puts it into the state in the file.
    void start(emu::Machine& machine);
    // Each is null unless the flags call for it. For the library, history has yet to begin.
    emu::Journal* journal() { return journal_ ? &*journal_ : nullptr; }
    emu::History* history() { return history_ ? &*history_ : nullptr; }
    // Takes up any changes to the guest's files, and says whether there were some.
    bool reloadFiles() { return !recording_ && !options_.source && files_.reload(); }
    // What the user should know of a run that has started.
    void announce() const;
    void save(const std::string& path);
    emu::Rewinder& rewinder() { return rewinder_; }
    // Writes the run since that snapshot, for a journal that was restarted there.
    void saveRecording(const std::string& path, const emu::Rewinder::Copy& start);
    // One that is put into a drive while the machine runs. No snapshot holds it.
    std::shared_ptr<emu::Disk> openLaterMedium(const emu::DiskSpec& spec) {
        return Media::openDisk("medium", spec);
    }
    // The monitor's savevm and loadvm.
    void keep(const std::string& name);
    void returnTo(const std::string& name);
    // Checks a replay, ends a recording, and saves the snapshot that was asked for. Returns the run's status.
    ExitStatus conclude(ExitStatus status);
    // Whether that has printed the digest.
    bool hasReplayedAll() const { return replay_ && journal_->isAtEndOfRecording(); }

private:
    emu::File openFile(std::string_view role, const std::string& name, const Finder& find) override;
    std::shared_ptr<emu::Disk> openDisk(std::string_view role, const emu::DiskSpec& spec) override;
    void requireFlushedDisks() const override;
    bool isSaved() const override { return options_.source != nullptr; }

    emu::Transcript& transcript() { return history_ ? history_->transcript() : plainTranscript_; }
    void describeStart(emu::ArchiveWriter& archive, bool holdsState);
    std::string fileLostBySaving(const std::string& path) const;
    void writeSnapshot(emu::ArchiveWriter& archive);
    ExitStatus concludeReplay(ExitStatus status);

    const RunOptions& options_;
    emu::Host& host_;
    emu::Machine* machine_ = nullptr;
    emu::KeptFiles files_;
    bool keepsFiles_ = false;
    std::map<emu::KeptFiles::Key, std::string> unkeptPaths_;
    emu::Rewinder rewinder_;
    std::map<std::string, std::shared_ptr<emu::BlockKeeper>> blockKeepers_;  // By key.
    std::map<std::string, emu::Rewinder::Copy> kept_;
    std::map<std::string, std::optional<emu::SavableDisk>> disks_;  // By key. A replay has no images.
    std::optional<emu::ArchiveWriter> snapshot_, recording_;
    std::optional<emu::Journal> journal_;
    std::optional<emu::History> history_;
    std::optional<emu::Recorder> recorder_;
    std::optional<emu::Replay> replay_;
    emu::Transcript plainTranscript_;  // For a window with no history.
};

}  // namespace glassbox::frontend
