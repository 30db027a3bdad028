#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/bits.h"

namespace glassbox::conform {

inline constexpr std::array<std::string_view, 6> kIsas{"x86-64", "x86-32", "x86-16", "a64", "a32", "t32"};

struct RegisterValue {
    std::string name;
    ir::Bits value;
    std::optional<ir::Bits> mask;
};

struct RamValue {
    u64 address;
    std::vector<u8> bytes;
    u8 mask = 0xff;  // For each byte.
};

struct State {
    std::vector<RegisterValue> registers;  // They are written in this order.
    std::vector<RamValue> ram;
};

// What a test is filed under in the pass map.
struct Opcode {
    std::string map;
    std::string label;
    std::optional<u8> place;  // In a grid of 16 by 16.
};

// A test of any format.
struct Test {
    enum class Ending : u8 {
        EndOfCode,
        Halt,
        OneStep,
        NextInstruction,  // After every iteration of this one.
    };

    static constexpr u64 kMostSteps = 10'000'000;

    bool needsAssembling() const { return ending == Ending::EndOfCode && code.empty(); }

    u64 position = 0;  // In its file.
    std::string name;
    std::string isa;
    std::string assembly;
    Opcode opcode;
    std::string skipRule;  // With one, what follows is not filled in.

    std::vector<u8> code;  // It is loaded only for Ending::EndOfCode. Otherwise the initial RAM has it.
    Ending ending = Ending::EndOfCode;
    bool wrapsAtMegabyte = false;
    bool isPrivileged = false;  // See BareBoard.
    std::optional<u64> steps;   // For Ending::EndOfCode: it ends after so many instead.
    State initial;
    State expected;
    std::optional<u64> exception;
};

// The tests of one file.
class Source {
public:
    virtual ~Source() = default;

    // Throws an InputError that names the file and the place.
    virtual std::optional<Test> next() = 0;
    // What Test::position counts.
    virtual std::string_view unit() const { return "line"; }
};

}  // namespace glassbox::conform
