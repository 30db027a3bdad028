#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "emu/host/file.h"
#include "ir/bits.h"

namespace glassbox::test {

// Both lie in the RAM of a case file. The data has a page boundary in its middle, and nothing after it.
inline constexpr u64 kCode = 0x1'0000;
inline constexpr u64 kCodeBytes = 0x1000;
inline constexpr u64 kData = 0x2'e000;
inline constexpr u64 kDataBytes = 0x2000;

struct Settings {
    std::string isa;
    std::string model;  // Of our CPU, if not the oracle's.
    std::string only;   // A mnemonic, or the name of an Arm decoder row.
    u64 seed = 1;
    u64 instructions = 0;  // Rounds over every form go on until so many have been compared.

    // Translation costs more than running, so a long campaign uses each piece of code for longer.
    unsigned statesForEachCode(unsigned inOneRound) const {
        return instructions > 1'000'000 ? 96 : inOneRound;
    }
};

// A machine's state in the terms of a case file.
struct NamedState {
    std::map<std::string, ir::Bits> registers;
    std::vector<u8> data;
    std::optional<unsigned> exception;
};

struct Mismatch {
    std::string name;
    std::string sides;  // Who disagrees with whom.
    std::vector<u8> code;
    NamedState blank;  // What a case file starts with.
    NamedState initial, expected, actual;
    std::map<u64, std::vector<u8>> otherRam;
};

// Counts what was compared with the oracle, and keeps the mismatches.
class Ledger {
public:
    Ledger(const Settings& settings, const std::string& path) : settings_(settings), path_(path) {}

    u64 instructions = 0, faults = 0, pageCrossings = 0;

    bool wantsMore() const {
        return instructions < settings_.instructions && (settings_.only.empty() || names_.empty());
    }
    u64 mismatches() const { return names_.size(); }
    // One mismatch of each name is enough.
    bool has(const std::string& name) const { return names_.contains(name); }
    void add(const Mismatch& mismatch);

private:
    const Settings& settings_;
    std::string path_;
    std::optional<emu::File> file_;
    std::set<std::string> names_;
};

// One encoding of an instruction, for the table of what is implemented.
struct FormStatus {
    std::string label;
    bool isImplemented, isTested;
};

void fuzzX86(const Settings& settings, Ledger& ledger);
// Writes its own case file, and returns the number of mismatches.
u64 fuzzX86System(const Settings& settings, const std::string& path);
void fuzzArm(const Settings& settings, Ledger& ledger);
// Of every form that Zydis knows, labelled with its extension.
std::vector<FormStatus> surveyX86(const Settings& settings, Ledger& ledger);
// Of these words, labelled with themselves.
std::vector<FormStatus> surveyArm(const Settings& settings, Ledger& ledger, std::span<const u32> words);

}  // namespace glassbox::test
