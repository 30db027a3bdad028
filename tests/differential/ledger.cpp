#include <fmt/format.h>

#include <algorithm>

#include "tests/differential/campaign.h"

namespace glassbox::test {
namespace {

using Members = std::vector<std::string>;

std::string object(const Members& members) { return fmt::format("{{{}}}", fmt::join(members, ",")); }

std::string registerMember(const std::string& name, const ir::Bits& value) {
    const std::string digits =
        fmt::format("{:016x}", fmt::join(value.words.rbegin(), value.words.rend(), ""));
    return fmt::format(R"("{}":"0x{}")", name,
                       digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1)));
}

std::string ramMember(u64 address, std::span<const u8> bytes) {
    return fmt::format(R"("{:#x}":"{:02x}")", address, fmt::join(bytes, ""));
}

// The members of a state in a case file, for the parts in which it is unlike `other`.
Members difference(const NamedState& state, const NamedState& other, Members ram = {}) {
    Members registers;
    for (const auto& [name, value] : state.registers) {
        if (value != other.registers.at(name)) {
            registers.push_back(registerMember(name, value));
        }
    }
    for (u64 offset = 0; offset < kDataBytes; offset += sizeof(u64)) {
        const auto word = [=](const NamedState& of) {
            return std::span{of.data}.subspan(offset, sizeof(u64));
        };
        if (!std::ranges::equal(word(state), word(other))) {
            ram.push_back(ramMember(kData + offset, word(state)));
        }
    }
    Members members{R"("regs":)" + object(registers), R"("ram":)" + object(ram)};
    if (state.exception) {
        members.push_back(fmt::format(R"("exception":"{:#x}")", *state.exception));
    }
    return members;
}

// The other bits of these may be undefined.
std::string flagMasks(const Mismatch& mismatch) {
    Members masks;
    for (const auto& [name, value] : mismatch.expected.registers) {
        const u64 differing = value.low() ^ mismatch.actual.registers.at(name).low();
        if (differing != 0 && (name == "rflags" || name == "fsw")) {
            masks.push_back(registerMember(name, ir::Bits{differing}));
        }
    }
    return R"("mask":)" + object(masks);
}

}  // namespace

void Ledger::add(const Mismatch& mismatch) {
    names_.insert(mismatch.name);
    Members otherRam;
    for (const auto& [address, bytes] : mismatch.otherRam) {
        otherRam.push_back(ramMember(address, bytes));
    }
    Members expected = difference(mismatch.expected, mismatch.actual);
    expected.push_back(flagMasks(mismatch));
    const std::string line = fmt::format(
        R"({{"name":{:?},"isa":"{}","kind":"{}, seed {}","code":"{:02x}","initial":{},"final":{}}})"
        "\n",
        mismatch.name, settings_.isa, mismatch.sides, settings_.seed, fmt::join(mismatch.code, ""),
        object(difference(mismatch.initial, mismatch.blank, otherRam)), object(expected));
    if (!file_) {
        file_.emplace("case file", path_, emu::File::Mode::Create);
    }
    file_->write({reinterpret_cast<const u8*>(line.data()), line.size()});
    fmt::print("{}  found {}\n", line, object(difference(mismatch.actual, mismatch.expected)));
    std::fflush(stdout);
}

}  // namespace glassbox::test
