#pragma once

#include <memory>

#include "emu/io/char_sink.h"
#include "emu/io/disk.h"
#include "emu/io/network.h"
#include "emu/io/sound.h"
#include "emu/machine/machine.h"

namespace glassbox::emu {

// Stands between a machine and the host, and keeps all that comes in. While the machine is behind the
// present, which is the furthest that the run has gone, it gets the same again at the same moments. What
// arrives meanwhile waits for the present, and output that has gone out once is dropped.
class Journal final : public Outside {
public:
    struct Entry {
        // The last two come within a step, and the others between two.
        enum class Kind : u8 {
            Push,  // To the channel.
            Boot,
            SetRegister,  // The one with that name.
            SetVirtual,   // Memory, at the address `number`.
            SetPhysical,
            Mark,  // Only to check a replay: the pc is `number`.
            Reply,
            Failure,  // Of the disk request with that number.
        };

        Kind kind = Kind::Mark;
        u64 number = 0;
        std::vector<u8> bytes;
        std::string name;
        Moment moment;
        u32 cpu = 0;  // Whose register, address or pc it is.
        Channel channel;

        bool isWithinStep() const { return kind >= Kind::Reply; }
    };
    // How much of each thing has gone by.
    struct Cursor {
        u64 inputs = 0, replies = 0, diskRequests = 0, outputs = 0;
    };
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void noteEntry(const Entry&) {}
        // All after the cursor is forgotten, and the machine's moment is the present.
        virtual void noteNewFuture() {}
        // The machine is between two steps, and has only just come to this count of them.
        virtual void noteNewStep() {}
        // The host is about to get its turn.
        virtual void noteExchange() {}
    };

    explicit Journal(Outside& host) : host_(host) {}

    // What to give the machine in place of these.
    CharSink& watch(CharSink& output);
    FrameSink& watch(FrameSink& output);
    SoundSink& watch(SoundSink& output);
    std::shared_ptr<Disk> watch(std::shared_ptr<Disk> disk);
    void attach(Machine& machine);
    void listen(Listener& listener) { listeners_.push_back(&listener); }

    // For a recording: its entries in order, and the moment at which it ends.
    void load(std::vector<Entry> entries, Moment end);
    // Whether it has come to that end. Once a new future has begun, it never will.
    bool isAtEndOfRecording() const;

    bool isPast() const;
    Moment present() const;
    const Cursor& cursor() const { return cursor_; }
    // Before the machine is put into an earlier or later state, to which the cursor belongs.
    void moveTo(const Cursor& cursor);
    // While there is a destination, the host gets no turn, and no instruction that starts there is begun.
    void setDestination(std::optional<u64> steps) { destination_ = steps; }
    void forgetBefore(const Cursor& cursor);
    // Forgets all, and counts from here. The machine may have been put into any state.
    void restart();
    void forEachEntry(const std::function<void(const Entry&)>& visit) const;
    u64 keptBytes() const { return keptBytes_; }

    // Notes something that has been done to the machine at this moment. In the past it starts a new future.
    void note(Entry entry);
    void startNewFuture();
    // Carries out the entries of this moment.
    void playDue();

    void boot(Machine& machine) override;
    void exchange(InputQueue& inputs) override;
    void attend(InputQueue&) override { host_.attend(arrived_); }
    void notePause() override { host_.notePause(); }
    void noteTurns(Moment start, std::span<const u8> turns) override;
    Nanoseconds horizon() const override { return isPast() ? kNever : host_.horizon(); }
    u64 nextExchange() const override;
    Nanoseconds idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) override;
    bool hasInputEnded() const override { return !isPast() && host_.hasInputEnded(); }
    bool wantsToQuit() const override { return !destination_ && host_.wantsToQuit(); }
    std::string departure() const override { return departure_; }

private:
    class Gate;
    class SoundGate;
    class WatchedDisk;
    struct Track {
        std::deque<Entry> entries;
        u64 first = 0;

        const Entry* at(u64 index) const {
            return index - first < entries.size() ? &entries[index - first] : nullptr;
        }
    };

    void keep(Entry entry);
    Moment nextStop() const;
    void announceStep();
    void giveHostItsTurn();
    void admitArrivals();
    void carryOut(const Entry& entry);
    void depart(std::string_view how);
    std::vector<u8> ask(const InputQueue::Question& question);
    bool attempt(const std::function<bool()>& request);
    bool isNewOutput();

    Outside& host_;
    Machine* machine_ = nullptr;
    std::vector<Listener*> listeners_;
    std::vector<std::shared_ptr<Gate>> gates_;
    std::vector<std::shared_ptr<SoundGate>> soundGates_;
    InputQueue arrived_;

    Track inputs_, replies_;
    Cursor cursor_;
    Moment present_;  // It is brought up to date only when the machine leaves it.
    u64 outputsSent_ = 0;
    u64 keptBytes_ = 0;
    u64 announcedSteps_ = 0;
    std::optional<u64> destination_;
    std::optional<Moment> endOfRecording_;
    bool hasStoppedAtEnd_ = false;
    std::chrono::steady_clock::time_point lastTurn_;
    std::string departure_;
};

}  // namespace glassbox::emu
