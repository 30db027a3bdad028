#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "frontend/conform/input.h"

// SingleStepTests: x86 instructions in real mode, as captured from real chips.
namespace glassbox::conform::single_step {

enum class Chip : u8 { I8086, I80286, I80386 };

// The general registers are in the order of their encodings, and so are the segment registers.
enum Register : u8 { Ax, Cx, Dx, Bx, Sp, Bp, Si, Di, Es, Cs, Ss, Ds, Fs, Gs, Ip, Flags, Ignored };
inline constexpr std::array<std::string_view, Ignored> kRegisterNames{
    "ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "es", "cs", "ss", "ds", "fs", "gs", "ip", "flags"};
inline constexpr u32 kRamBytes = 16 << 20;

constexpr bool isSegment(unsigned id) { return id >= Es && id <= Gs; }

using Registers = std::array<std::optional<u32>, Ignored + 1>;

struct RecordState {
    Registers registers;
    std::map<u32, u8> ram;
};

// One test, as its file has it.
struct Record {
    Chip chip = Chip::I8086;
    bool isRealMode = true;
    std::string name;
    std::string hash;
    std::vector<u8> bytes;
    RecordState initial, changed;
    Registers masks;  // Of the bits that are defined.
    std::optional<u8> vector;

    u32 before(unsigned id) const { return initial.registers[id].value_or(0); }
    u32 after(unsigned id) const { return changed.registers[id].value_or(before(id)); }
    // Of an offset in a segment, as that was at the start.
    u32 address(unsigned segment, u16 offset) const {
        return ((before(segment) & UINT16_MAX) * 16 + offset) & lowMask(chip == Chip::I8086 ? 20 : 24);
    }
    bool touches(u32 at) const { return initial.ram.contains(at) || changed.ram.contains(at); }
    // Throws InputError with the cause alone, unless it has all that a test needs.
    void requireComplete() const;
};

class RecordReader {
public:
    virtual ~RecordReader() = default;
    virtual std::optional<Record> next() = 0;
};

std::unique_ptr<RecordReader> readMoo(Input& input);
std::unique_ptr<RecordReader> readJson(Input& input);

}  // namespace glassbox::conform::single_step
