#pragma once

#include "tests/cpu/rig.h"

namespace glassbox::test {

// Descriptor bits, from the Arm ARM, "VMSAv8-64 translation table format descriptors".
namespace page {
inline constexpr u64 kDevice = 1 << 2, kUser = 1 << 6, kReadOnly = 1 << 7, kInnerShareable = 3 << 8;
inline constexpr u64 kAccessed = 1 << 10, kPxn = u64{1} << 53, kUxn = u64{1} << 54;
inline constexpr u64 kTablePxn = u64{1} << 59, kTableUxn = u64{1} << 60, kTableNoUser = u64{1} << 61;
inline constexpr u64 kTableReadOnly = u64{1} << 62;
}  // namespace page

// A rig with the MMU on. The code and the vectors are mapped one to one, and both levels may run them.
class PagedRig : public Rig {
public:
    struct Geometry {
        unsigned granuleLog2;
        unsigned inputBits;
    };

    PagedRig(emu::Engine engine, std::string_view program, Geometry geometry = {12, 48},
             std::string_view model = "cortex-a72")
        : PagedRig({.engine = engine, .compileAfter = 0, .verifyIr = true}, program, geometry, model) {}
    PagedRig(const emu::EngineOptions& options, std::string_view program, Geometry geometry = {12, 48},
             std::string_view model = "cortex-a72")
        : Rig(options, program, model), geometry_(geometry) {
        const u64 size = 64 - geometry.inputBits;
        const u64 granules = geometry.granuleLog2 == 16 ? 0xc0004000 : 0x80000000;
        set("tcr_el1", u64{0b010} << 32 | granules | size << 16 | size);
        set("mair_el1", 0x04ff);
        set("ttbr0_el1", newTable());
        set("ttbr1_el1", newTable());
        map(kCode, kCode, page::kUser | page::kReadOnly);
        map(kVectors, kVectors, page::kUser | page::kReadOnly);
        setBits("sctlr_el1", 1);
    }

    u64 newTable() { return std::exchange(nextTable_, nextTable_ + (u64{1} << geometry_.granuleLog2)); }

    // Where the descriptor of that level lies. The tables that lead to it are made as needed.
    u64 descriptorFor(u64 address, unsigned level = 3) {
        const unsigned stride = geometry_.granuleLog2 - 3;
        const unsigned shift = geometry_.granuleLog2 + (3 - level) * stride;
        u64 table = get(bitSet(address, 55) ? "ttbr1_el1" : "ttbr0_el1");
        if (shift + stride < geometry_.inputBits) {
            const u64 parent = descriptorFor(address, level - 1);
            if (peek(parent) == 0) {
                poke(parent, newTable() | 0b11);
            }
            table = peek(parent);
        }
        return (table & 0xfffffffff000) + 8 * bitField(address & lowMask(geometry_.inputBits), shift, stride);
    }

    void map(u64 address, u64 physical, u64 bits = 0, unsigned level = 3) {
        const u64 frame = physical & ~lowMask(geometry_.granuleLog2);
        poke(descriptorFor(address, level), frame | bits | page::kAccessed | (level == 3 ? 0b11 : 0b01));
    }

    void flip(u64 address, unsigned level, u64 bits) {
        const u64 place = descriptorFor(address, level);
        poke(place, peek(place) ^ bits);
    }

private:
    Geometry geometry_;
    u64 nextTable_ = 0x200000;
};

}  // namespace glassbox::test
