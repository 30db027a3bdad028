#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "ir/type.h"

namespace glassbox::ir {

using SlotId = u16;
inline constexpr SlotId kNoSlot = 0xffff;
inline constexpr unsigned kMaxSlots = 128;

class SlotSet {
public:
    constexpr SlotSet() = default;
    constexpr SlotSet(std::initializer_list<SlotId> slots) {
        for (const SlotId slot : slots) {
            add(slot);
        }
    }
    static constexpr SlotSet all() { return ~SlotSet{}; }

    constexpr void add(SlotId slot) { bits_ |= u128{1} << slot; }
    constexpr void remove(SlotId slot) { bits_ &= ~(u128{1} << slot); }
    constexpr bool has(SlotId slot) const { return ((bits_ >> slot) & 1) != 0; }
    constexpr bool empty() const { return bits_ == 0; }
    constexpr unsigned size() const {
        return std::popcount(static_cast<u64>(bits_)) + std::popcount(static_cast<u64>(bits_ >> 64));
    }

    constexpr SlotSet operator~() const { return fromBits(~bits_); }
    constexpr SlotSet operator|(SlotSet other) const { return fromBits(bits_ | other.bits_); }
    constexpr SlotSet operator&(SlotSet other) const { return fromBits(bits_ & other.bits_); }
    constexpr SlotSet operator-(SlotSet other) const { return fromBits(bits_ & ~other.bits_); }
    constexpr SlotSet& operator|=(SlotSet other) { return *this = *this | other; }
    constexpr SlotSet& operator&=(SlotSet other) { return *this = *this & other; }
    constexpr SlotSet& operator-=(SlotSet other) { return *this = *this - other; }
    constexpr bool operator==(const SlotSet&) const = default;

    struct Iterator {
        u128 rest;
        constexpr SlotId operator*() const {
            const auto low = static_cast<u64>(rest);
            return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<u64>(rest >> 64));
        }
        constexpr void operator++() { rest &= rest - 1; }
        constexpr bool operator==(const Iterator&) const = default;
    };
    constexpr Iterator begin() const { return {bits_}; }
    constexpr Iterator end() const { return {0}; }

private:
    static constexpr SlotSet fromBits(u128 bits) {
        SlotSet set;
        set.bits_ = bits;
        return set;
    }

    u128 bits_ = 0;
};

// A piece of guest state. Slots never overlap, and an i1 takes one byte.
struct Slot {
    std::string name;
    Type type;
    u16 offset = 0;  // Within Context::state. The first 200 bytes get the shortest host instructions.
};

// Guest state that is reached by a computed index. It is always exact in Context::state.
struct StateArray {
    std::string name;
    Type type;
    u16 offset = 0;
    u16 count = 1;  // A power of two.

    unsigned stride() const { return std::bit_ceil(type.bytes()); }
};

// Where Context::state keeps the link that loadlinked makes. Like an array, it is always exact there.
struct LinkMonitor {
    u16 addressOffset = 0;  // Of a u64.
    u16 isHeldOffset = 0;   // Of a bool.

    bool exists() const { return addressOffset != isHeldOffset; }
};

struct StateLayout {
    std::vector<Slot> slots;  // Indexed by SlotId.
    // Up to eight i1 slots that comparisons write together, which the JIT may keep in a cheaper form.
    SlotSet conditionFlags;
    // The i32 slot into which floating-point ops OR their sticky flags.
    SlotId floatFlags = kNoSlot;
    std::vector<StateArray> arrays;
    // Whether the guest's ops have FloatPolicy::reportsSubnormal. The JIT is quick only where the two agree.
    bool reportsSubnormal = false;
    LinkMonitor monitor;
    // The array that holds the registers of a stack::State. The rest of that follows it.
    std::optional<u16> floatStack;

    u16 floatStackOffset() const { return arrays[floatStack.value_or(0)].offset; }
};

}  // namespace glassbox::ir
