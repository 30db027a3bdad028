#pragma once

#include "devices/ide/drive.h"

// The frames that carry a task file over a link (Serial ATA 2.6, section 10.3).
namespace glassbox::devices::fis {

inline constexpr u8 kToDevice = 0x27, kToHost = 0x34, kPioSetup = 0x5f;
inline constexpr unsigned kBytes = 20;
enum Offset : u8 { kType, kFlags, kCommandOrStatus, kControl = 15, kEndingStatus = 15, kTransferCount };
inline constexpr u8 kReads = 1 << 5, kInterrupts = 1 << 6, kIsCommand = 1 << 7;  // Flags

struct Field {
    Drive::Register index;
    u8 offset, highOffset;
};
inline constexpr std::array kTaskFile{
    Field{Drive::kFeatures, 3, 11}, Field{Drive::kLbaLow, 4, 8}, Field{Drive::kLbaMid, 5, 9},
    Field{Drive::kLbaHigh, 6, 10},  Field{Drive::kDevice, 7, 0}, Field{Drive::kCount, 12, 13},
};

}  // namespace glassbox::devices::fis
