#pragma once

#include "emu/saved/archive.h"
#include "emu/time/journal.h"

namespace glassbox::emu {

// Adds a journal's entries to a file as they come, and marks by which a replay knows that it is on course.
// Whatever has gone out to the host is in the file before it.
class Recorder final : private Journal::Listener {
public:
    // Unless it `sharesJournal` with a history, the journal keeps nothing.
    Recorder(ArchiveWriter& archive, Journal& journal, Machine& machine, bool sharesJournal);

    void finish(u8 exitStatus);

private:
    void noteEntry(const Journal::Entry& entry) override;
    void noteNewFuture() override;
    void noteExchange() override;
    void mark();

    ArchiveWriter& archive_;
    Journal& journal_;
    Machine& machine_;
    bool sharesJournal_;
    u64 markedOutputs_ = 0;
    Moment marked_;
    std::chrono::steady_clock::time_point markedAt_;
};

// All that a Recorder would have added, for a journal that has kept its entries and is at its present.
void addWholeRun(ArchiveWriter& archive, const Journal& journal, Machine& machine);

// The run in a recording.
class Replay {
public:
    // Loads the journal. Throws InputError.
    Replay(const ArchiveReader& archive, Journal& journal, Moment start);

    struct Summary {
        Moment end;
        std::optional<u8> exitStatus;
    };
    static Summary summarise(const ArchiveReader& archive);

    // Empty if the recording was cut short.
    std::optional<u8> exitStatus() const;
    // For a machine at the end of the recording: how it is not as it was then, if so.
    std::optional<std::string> compare(Machine& machine, const std::string& digest) const;

private:
    const ArchiveReader& archive_;
    const ArchiveReader::Record* end_;
};

}  // namespace glassbox::emu
