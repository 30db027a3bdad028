// Journal: what passes between a device and the host within a step.

#include "emu/io/disk_filter.h"
#include "emu/time/journal.h"

namespace glassbox::emu {

using Kind = Journal::Entry::Kind;

class Journal::Gate final : public CharSink, public FrameSink {
public:
    Gate(Journal& journal, CharSink* bytes, FrameSink* frames)
        : journal_(journal), bytes_(bytes), frames_(frames) {}

    void put(u8 byte) override {
        if (journal_.isNewOutput()) {
            bytes_->put(byte);
        }
    }
    void send(std::span<const u8> frame) override {
        if (journal_.isNewOutput()) {
            frames_->send(frame);
        }
    }

private:
    Journal& journal_;
    CharSink* bytes_;
    FrameSink* frames_;
};

// A disk's contents go back with the machine, so of its requests only the failures need keeping.
class Journal::WatchedDisk final : public DiskFilter {
public:
    WatchedDisk(Journal& journal, std::shared_ptr<Disk> disk)
        : DiskFilter(std::move(disk)), journal_(journal) {}

    bool read(u64 offset, std::span<u8> into) override {
        return journal_.attempt([&] { return inner().read(offset, into); });
    }
    bool write(u64 offset, std::span<const u8> bytes) override {
        return journal_.attempt([&] { return inner().write(offset, bytes); });
    }
    bool zero(u64 offset, u64 bytes, Room room) override {
        return journal_.attempt([&] { return inner().zero(offset, bytes, room); });
    }
    bool flush() override {
        return journal_.attempt([&] { return inner().flush(); });
    }

private:
    Journal& journal_;
};

CharSink& Journal::watch(CharSink& output) {
    return *gates_.emplace_back(std::make_shared<Gate>(*this, &output, nullptr));
}

FrameSink& Journal::watch(FrameSink& output) {
    return *gates_.emplace_back(std::make_shared<Gate>(*this, nullptr, &output));
}

std::shared_ptr<Disk> Journal::watch(std::shared_ptr<Disk> disk) {
    return std::make_shared<WatchedDisk>(*this, std::move(disk));
}

bool Journal::isNewOutput() {
    const bool isNew = ++cursor_.outputs > outputsSent_;
    outputsSent_ = std::max(outputsSent_, cursor_.outputs);
    return isNew;
}

std::vector<u8> Journal::ask(const InputQueue::Question& question) {
    const Entry* kept = replies_.at(cursor_.replies);
    if (kept != nullptr && kept->kind == Kind::Reply && kept->moment.steps <= machine_->steps()) {
        ++cursor_.replies;
        return kept->bytes;
    }
    if (kept != nullptr || machine_->steps() < present_.steps) {
        depart("a device asks the host for something that it did not");
        return {};
    }
    std::vector<u8> reply = question();
    note({Kind::Reply, 0, reply});
    return reply;
}

// What a board reads while it is being built is no part of the run.
bool Journal::attempt(const std::function<bool()>& request) {
    if (machine_ == nullptr) {
        return request();
    }
    const u64 number = cursor_.diskRequests++;
    if (const Entry* kept = replies_.at(cursor_.replies);
        kept != nullptr && kept->kind == Kind::Failure && kept->number == number) {
        ++cursor_.replies;
        return false;
    }
    if (request()) {
        return true;
    }
    if (isPast()) {
        depart("a disk request fails that did not");
    }
    startNewFuture();
    note({Kind::Failure, number});
    return false;
}

}  // namespace glassbox::emu
