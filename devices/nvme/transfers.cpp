// Controller: the NVM command set (chapter 6).

#include <algorithm>

#include "devices/nvme/controller.h"

namespace glassbox::devices::nvme {

namespace {

enum Opcode : u8 { kFlush, kWrite, kRead, kCompare = 0x05, kWriteZeros = 0x08, kManageDataSet };

u64 firstOf(const Command& command) { return command.twoWords(10); }
u64 countOf(const Command& command) { return command.low(12) + 1; }
bool forcesUnitAccess(const Command& command) { return bitSet(command.word(12), 30); }

}  // namespace

bool Controller::flushAll() const {
    const auto fails = [](const auto& entry) { return !entry.second.disk().flush(); };
    return std::ranges::count_if(namespaces_, fails) == 0;
}

Outcome Controller::transfer(const Command& command) {
    const u8 opcode = command.opcode();
    if (opcode == kFlush && command.namespaceId() == Command::kAllNamespaces) {
        require(flushAll(), Status::WriteFault);
        return {};
    }
    require(command.namespaceId() - 1 < kMostNamespaces, Status::InvalidNamespace);
    require(namespaces_.contains(command.namespaceId()));
    const BlockStore& store = namespaces_.at(command.namespaceId());
    const bool writes = opcode == kWrite || opcode == kWriteZeros || opcode == kManageDataSet;
    require(!writes || !store.disk().isReadOnly(), Status::WriteProtected);
    switch (opcode) {
        case kFlush: break;
        case kWrite: writeBlocks(command, store); break;
        case kRead: readBlocks(command, store); break;
        case kCompare: compare(command, store); break;
        case kWriteZeros:
            require(store.holds(firstOf(command), countOf(command)), Status::OutOfRange);
            require(store.writeZeros(firstOf(command), countOf(command), bitSet(command.word(12), 25)),
                    Status::WriteFault);
            workDone_ += countOf(command) * store.blockBytes();
            break;
        case kManageDataSet: manageDataSet(command, store); break;
        default: throw Refusal{Status::InvalidOpcode};
    }
    if (opcode == kFlush || (writes && !isCacheOn()) ||
        (opcode != kManageDataSet && forcesUnitAccess(command))) {
        require(store.disk().flush(), Status::WriteFault);
    }
    return {};
}

// The pages are all checked before any block moves.
void Controller::forEachPart(const Command& command, const BlockStore& store, bool forWrite,
                             const std::function<void(const Memory&, u64, u64, std::span<u8>)>& move) {
    require(store.holds(firstOf(command), countOf(command)), Status::OutOfRange);
    const u64 bytes = countOf(command) * store.blockBytes(), start = firstOf(command) * store.blockBytes();
    const Memory memory = memoryOf(command, bytes, forWrite);
    scratch_.resize(BlockStore::kPartBytes);
    workDone_ += bytes;
    for (u64 done = 0; done < bytes; done += scratch_.size()) {
        move(memory, done, start + done, std::span{scratch_}.first(std::min(bytes - done, scratch_.size())));
    }
}

void Controller::readBlocks(const Command& command, const BlockStore& store) {
    forEachPart(command, store, true, [&](const Memory& memory, u64 done, u64 offset, std::span<u8> part) {
        require(store.disk().read(offset, part), Status::ReadError);
        memory.write(done, part);
        counters_.bytesRead += part.size();
    });
    ++counters_.reads;
}

void Controller::writeBlocks(const Command& command, const BlockStore& store) {
    forEachPart(command, store, false, [&](const Memory& memory, u64 done, u64 offset, std::span<u8> part) {
        memory.read(done, part);
        require(store.disk().write(offset, part), Status::WriteFault);
        counters_.bytesWritten += part.size();
    });
    ++counters_.writes;
}

void Controller::compare(const Command& command, const BlockStore& store) {
    forEachPart(command, store, false, [&](const Memory& memory, u64 done, u64 offset, std::span<u8> part) {
        std::vector<u8> held(part.size());
        memory.read(done, part);
        require(store.disk().read(offset, held), Status::ReadError);
        require(std::ranges::equal(held, part), Status::CompareFailure);
        counters_.bytesRead += part.size();
    });
    ++counters_.reads;
}

// 6.7. All but deallocation are hints. Ranges that overlap are joined, so that the work is bounded by the
// size of the disk.
void Controller::manageDataSet(const Command& command, const BlockStore& store) {
    constexpr u64 kRangeBytes = 16;
    if (!bitSet(command.word(11), 2)) {
        return;
    }
    Bytes list((bitField(command.word(10), 0, 8) + 1) * kRangeBytes);
    memoryOf(command, list.size(), false).read(0, list);
    std::multimap<u64, u64> ends;  // By their starts.
    for (u64 at = 0; at < list.size(); at += kRangeBytes) {
        const u64 count = littleEndian(list, at + 4, 4), first = littleEndian(list, at + 8, 8);
        require(store.holds(first, count), Status::OutOfRange);
        ends.emplace(first, first + count);
    }
    u64 reached = 0;
    for (const auto& [start, end] : ends) {
        if (const u64 first = std::max(start, reached); first < end) {
            require(store.discard(first, end - first), Status::WriteFault);
            workDone_ += (end - first) * store.blockBytes();
            reached = end;
        }
    }
}

}  // namespace glassbox::devices::nvme
