#pragma once

#include "emu/time/disk_log.h"
#include "emu/time/journal.h"
#include "emu/time/landmarks.h"
#include "emu/time/page_store.h"
#include "emu/time/transcript.h"

namespace glassbox::emu {

// Checkpoints of a running machine. From one of them the journal leads it to any later moment.
// They lie close together near the machine, and ever wider apart with their distance from it.
class History final : private Journal::Listener {
public:
    History(Journal& journal, u64 budgetBytes);
    History(const History&) = delete;
    History& operator=(const History&) = delete;

    Journal& journal() const { return journal_; }
    DiskLog& disks() { return disks_; }
    Transcript& transcript() { return transcript_; }
    Landmarks& landmarks() { return landmarks_; }

    // History begins here, and whatever came before is forgotten. The machine must not run without it again.
    void begin(Machine& machine);
    bool hasBegun() const { return machine_ != nullptr; }
    void setBudget(u64 bytes) { budget_ = bytes; }
    u64 firstStep() const { return checkpoints_.front().steps; }
    // Of the latest checkpoint at or before this step, or else of the first.
    u64 stepOfCheckpointFor(u64 step) const { return checkpoints_[indexFor(step)].steps; }
    // Leaves the machine at this step or before it, as close as it can be without running.
    void returnTowards(u64 step);
    // An extra checkpoint, if the budget has room. Nothing is forgotten for it.
    void addWaypoint();
    // Of the steps before `end`, only those before the result can have written to the frame.
    u64 endOfWrites(PageFrame frame, u64 end) const;
    u64 bytes() const;

private:
    using HostClock = std::chrono::steady_clock;

    struct Checkpoint {
        u64 steps;
        std::vector<u8> state;
        Journal::Cursor cursor;
        u64 diskWrites, consoleBytes;
        std::vector<ExceptionHistory::Log> exceptions;  // By CPU.
        // What was written between it and the next: as it was here if that lies behind the machine, and
        // otherwise as it will be there.
        PageStore::Set pages;
    };

    void noteNewStep() override;
    void noteNewFuture() override;

    std::size_t indexFor(u64 step) const;
    PageStore::Set takeWritten();
    void addCheckpoint();
    void restore(std::size_t index);
    double spacingWithout(std::size_t index) const;
    void remove(std::size_t index);
    void thinByDistance();
    void keepToBudget();

    Journal& journal_;
    u64 budget_;
    DiskLog disks_;
    Transcript transcript_;
    Landmarks landmarks_;
    Machine* machine_ = nullptr;
    std::optional<PageStore> store_;
    std::deque<Checkpoint> checkpoints_;
    std::size_t base_ = 0;    // The checkpoint from which the machine has run.
    PageStore::Set written_;  // Since then, as it was there.
    HostClock::time_point lastTaken_;
};

}  // namespace glassbox::emu
