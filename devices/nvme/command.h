#pragma once

#include <array>

#include "devices/bytes.h"

// NVM Express 1.4. Section numbers in this folder are that specification's.
namespace glassbox::devices::nvme {

// 4.6.1: the type of a status, and then its code.
enum class Status : u16 {
    Success = 0x000,
    InvalidOpcode = 0x001,
    InvalidField = 0x002,
    TransferError = 0x004,
    AbortRequested = 0x007,
    InvalidNamespace = 0x00b,
    SequenceError = 0x00c,
    InvalidPrpOffset = 0x013,
    WriteProtected = 0x020,
    OutOfRange = 0x080,
    InvalidCompletionQueue = 0x100,
    InvalidQueue = 0x101,
    InvalidQueueSize = 0x102,
    TooManyEventRequests = 0x105,
    InvalidVector = 0x108,
    InvalidLogPage = 0x109,
    InvalidDeletion = 0x10c,
    NotSaveable = 0x10d,
    WriteFault = 0x280,
    ReadError = 0x281,
    CompareFailure = 0x285,
    Held = 0xffff,  // Not a status: the command stays outstanding.
};

// It ends the command that is being executed.
struct Refusal {
    Status status;
};

inline void require(bool holds, Status otherwise = Status::InvalidField) {
    if (!holds) {
        throw Refusal{otherwise};
    }
}

struct Outcome {
    Status status = Status::Success;
    u32 result = 0;
};

// 4.2: an entry of a submission queue.
struct Command {
    static constexpr u32 kAllNamespaces = 0xffff'ffff;

    std::array<u8, 64> bytes{};

    u8 opcode() const { return bytes[0]; }
    bool isFusedOrUsesSgls() const { return (bytes[1] & 0xc3) != 0; }
    u16 id() const { return littleEndian(bytes, 2, 2); }
    u32 namespaceId() const { return word(1); }
    u64 prp1() const { return littleEndian(bytes, 24, 8); }
    u64 prp2() const { return littleEndian(bytes, 32, 8); }
    u32 word(u64 index) const { return littleEndian(bytes, 4 * index, 4); }
    u64 twoWords(u64 index) const { return littleEndian(bytes, 4 * index, 8); }
    u16 low(u64 index) const { return word(index); }
    u16 high(u64 index) const { return word(index) >> 16; }
};

}  // namespace glassbox::devices::nvme
