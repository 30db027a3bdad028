#pragma once

#include "ir/integers.h"

// Intel's command set for NOR flash, and the bits of its status register.
namespace glassbox::devices::intel_flash {

enum Command : u8 {
    kLock = 0x01,
    kOtherProgram = 0x10,
    kErase = 0x20,
    kProgram = 0x40,
    kClearStatus = 0x50,
    kChangeLock = 0x60,
    kReadStatus = 0x70,
    kReadIdentifier = 0x90,
    kReadQuery = 0x98,
    kConfirm = 0xd0,
    kFillBuffer = 0xe8,
    kReadArray = 0xff,
};

inline constexpr u8 kProgramFailed = 0x10, kEraseFailed = 0x20, kReady = 0x80;
inline constexpr u8 kBadSequence = kEraseFailed | kProgramFailed;

}  // namespace glassbox::devices::intel_flash
