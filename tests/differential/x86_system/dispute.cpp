#include "tests/differential/x86_system/dispute.h"

#include <algorithm>
#include <set>

#include "tests/differential/x86_system/report.h"
#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {
namespace {

constexpr u32 kWordBytes = sizeof(u64);

std::span<const u8> withoutPrefixes(std::span<const u8> code, bool is64Bit) {
    constexpr std::array<u8, 9> kPrefixes{0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf3};
    while (std::ranges::count(kPrefixes, code.front()) != 0 || (is64Bit && code.front() >> 4 == 4)) {
        code = code.subspan(1);
    }
    return code;
}

template <typename Test>
bool anyInstruction(const Case& c, Test test) {
    return std::ranges::any_of(c.instructionAddresses, [&](u64 address) {
        return test(std::span{c.code}.subspan(address - c.instructionAddresses.front()));
    });
}

u64 valueAt(const Case& c, std::span<const Change> changes, u32 address, unsigned bytes) {
    u64 value = 0;
    for (u32 each = address + bytes; each-- > address;) {
        value =
            value << 8 | bitField(wordAt(c, each - each % kWordBytes, changes), 8 * (each % kWordBytes), 8);
    }
    return value;
}

void flipByte(std::vector<Change>& changes, u32 address, u64 bits) {
    const u32 word = address - address % kWordBytes;
    auto place = std::ranges::find_if(changes, [=](const Change& each) { return each.address >= word; });
    if (place == changes.end() || place->address != word) {
        place = changes.insert(place, {word, 0});
    }
    place->flipped ^= bits << 8 * (address % kWordBytes);
    if (place->flipped == 0) {
        changes.erase(place);
    }
}

}  // namespace

bool Dispute::runs(std::initializer_list<u8> opcode) const {
    return anyInstruction(given, [&](std::span<const u8> code) {
        code = withoutPrefixes(code, start().is64Bit());
        return code.size() >= opcode.size() && std::ranges::equal(code.first(opcode.size()), opcode);
    });
}

bool Dispute::hasPrefix(u8 prefix) const {
    return anyInstruction(given, [&](std::span<const u8> code) {
        const std::size_t count = code.size() - withoutPrefixes(code, start().is64Bit()).size();
        return std::ranges::count(code.first(count), prefix) != 0;
    });
}

bool Dispute::runsFarCall() const { return runs({0x9a}) || runs({0xff, 0x1b}) || runs({0xff, 0x1f}); }

const emu::ExceptionRecord* Dispute::raised(Exception exception, std::string_view words) const {
    const auto found = std::ranges::find_if(trial.events, [&](const emu::ExceptionRecord& event) {
        const std::string said = std::string{event.reason.name} + event.reason.format;
        return event.kind == emu::ExceptionRecord::Kind::Fault && event.code == static_cast<u32>(exception) &&
               said.find(words) != std::string::npos;
    });
    return found == trial.events.end() ? nullptr : &*found;
}

bool Dispute::hasFaulted() const {
    return std::ranges::any_of(trial.events, [](const emu::ExceptionRecord& event) {
        return event.kind == emu::ExceptionRecord::Kind::Fault &&
               event.code != static_cast<u32>(Exception::Debug);
    });
}

Descriptor Dispute::descriptorOf(u16 selector) const {
    const u64 address = (isLocal(selector) ? page::kLdt : page::kGdt) + kTableOffset + (selector & ~7U);
    return Descriptor::decode(wordAt(given, address), address, selector);
}

void Dispute::acceptFields(unsigned bytes, const std::function<bool(const Field&)>& test) const {
    const std::vector<Change>& ourChanges = trial.outcome.memory;
    std::set<u32> starts;
    for (const u32 word : differingWords(given, trial.outcome, bochs)) {
        for (u32 start = word - std::min(word, bytes - 1); start < word + kWordBytes; ++start) {
            starts.insert(start);
        }
    }
    for (const u32 start : starts) {
        const Field field{start, valueAt(given, ourChanges, start, bytes),
                          valueAt(given, bochs.memory, start, bytes), valueAt(given, {}, start, bytes)};
        if (field.ours != field.theirs && test(field)) {
            for (unsigned index = 0; index < bytes; ++index) {
                flipByte(bochs.memory, start + index, bitField(field.ours ^ field.theirs, 8 * index, 8));
            }
        }
    }
}

}  // namespace glassbox::x86::system_fuzz
