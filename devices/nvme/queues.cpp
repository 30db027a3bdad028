// Controller: how commands are fetched and completed, and where their data lies.

#include <algorithm>
#include <utility>

#include "devices/nvme/controller.h"

namespace glassbox::devices::nvme {

namespace {

constexpr u64 kCompletionBytes = 16, kPointerBytes = 8;
// Past so many bytes, the rest of the queues wait for the next access. Each command counts for some.
constexpr u64 kWorkPerAccess = 16 << 20, kWorkOfCommand = 16 << 10;

}  // namespace

void Controller::schedule() {
    if (isReady()) {
        access_.fireAt(std::min(access_.deadline(), clock_.now() + kAccessTime));
    }
}

bool Controller::canServe(unsigned index) const {
    const Queue& queue = submissions_[index];
    return !queue.isEmpty() && !completions_[queue.link].isFull();
}

// 4.13.1: the queues take turns.
void Controller::serveQueues() {
    if (!isReady() || !dma_.isEnabled()) {
        return log().error("commands wait, but it is not ready or is no bus master");
    }
    workDone_ = 0;
    bool hasServed = true;
    while (hasServed && workDone_ < kWorkPerAccess) {
        hasServed = false;
        for (unsigned index = 0; index < kQueueCount; ++index) {
            if (canServe(index)) {
                serve(index);
                hasServed = true;
            }
        }
    }
    reportEvents();
    driveInterrupts(std::exchange(newVectors_, 0));
    afterWork_();
    if (hasServed) {
        schedule();
    }
}

void Controller::serve(unsigned index) {
    Queue& queue = submissions_[index];
    Command command;
    dma_.read(queue.base + queue.head * command.bytes.size(), command.bytes);
    queue.head = queue.after(queue.head);
    workDone_ += kWorkOfCommand;
    Outcome outcome;
    try {
        require(!command.isFusedOrUsesSgls());
        outcome = index == 0 ? administer(command) : transfer(command);
    } catch (const Refusal& refusal) {
        log().error("queue {}: command {:#04x} fails with status {:#05x}", index, command.opcode(),
                    static_cast<u16>(refusal.status));
        outcome.status = refusal.status;
        noteError(index, command.id(), refusal.status);
    }
    if (outcome.status != Status::Held) {
        post(index, command.id(), outcome);
    }
}

// 4.6. The completion queue has room.
void Controller::post(unsigned index, u16 commandId, Outcome outcome) {
    constexpr u32 kDoNotRetry = 1 << 14;
    Queue& queue = completions_[submissions_[index].link];
    const u32 status =
        static_cast<u32>(outcome.status) | (outcome.status != Status::Success ? kDoNotRetry : 0);
    Bytes entry;
    entry.le(8, outcome.result).le(2, submissions_[index].head).le(2, index).le(2, commandId);
    dma_.write(queue.base + queue.tail * kCompletionBytes, entry.le(2, status << 1 | (queue.phase & 1)));
    queue.tail = queue.after(queue.tail);
    queue.phase ^= queue.tail == 0 ? 1 : 0;
    newVectors_ |= queue.interrupts != 0 ? u64{1} << queue.link : 0;
}

void Controller::noteError(u16 queue, u16 commandId, Status status) {
    const Error error{errors_[0].number + 1, queue, commandId, static_cast<u32>(status)};
    std::shift_right(errors_.begin(), errors_.end(), 1);
    errors_[0] = error;
    counters_.mediaErrors += status == Status::WriteFault || status == Status::ReadError ? 1 : 0;
}

// 5.2. An event names its log, whose number here is one more than its type.
void Controller::raiseEvent(EventType type, u8 information) {
    const u32 number = static_cast<u32>(type);
    if (isReady() && !bitSet(maskedEvents_, number)) {
        maskedEvents_ |= 1 << number;
        std::erase_if(events_, [&](u32 event) { return event % 8 == number; });
        events_.push_back(number | information << 8 | (number + 1) << 16);
    }
}

void Controller::reportEvents() {
    while (!events_.empty() && !eventRequests_.empty() && !completions_[0].isFull()) {
        post(0, eventRequests_.front(), {.result = events_.front()});
        events_.erase(events_.begin());
        eventRequests_.erase(eventRequests_.begin());
    }
}

// 4.3. The last entry in a page of a list leads to the next page, unless it is the last of all.
Controller::Memory Controller::memoryOf(const Command& command, u64 bytes, bool forWrite) const {
    const u64 page = pageBytes();
    require(bytes <= kMostTransferBytes);
    Memory memory{dma_};
    const auto add = [&](u64 address, u64 alignment) {
        const u64 length = std::min(bytes - memory.size(), page - address % page);
        require(address % alignment == 0, Status::InvalidPrpOffset);
        require(dma_.isRam(address, length, forWrite), Status::TransferError);
        memory.add(address, length);
    };
    add(command.prp1(), 4);
    if (memory.size() < bytes && bytes - memory.size() <= page) {
        add(command.prp2(), page);
    }
    for (u64 list = command.prp2(), alignment = kPointerBytes; memory.size() < bytes; alignment = page) {
        const u64 wanted = roundUp(bytes - memory.size(), page) / page,
                  room = (page - list % page) / kPointerBytes;
        require(list % alignment == 0, Status::InvalidPrpOffset);
        Bytes entries(std::min(wanted, room) * kPointerBytes);
        require(dma_.isRam(list, entries.size(), false), Status::TransferError);
        dma_.read(list, entries);
        for (u64 index = 0; index < (wanted <= room ? wanted : room - 1); ++index) {
            add(littleEndian(entries, index * kPointerBytes, kPointerBytes), page);
        }
        list = littleEndian(entries, entries.size() - kPointerBytes, kPointerBytes);
    }
    return memory;
}

Outcome Controller::send(const Command& command, std::span<const u8> data) const {
    memoryOf(command, data.size(), true).write(0, data);
    return {};
}

}  // namespace glassbox::devices::nvme
