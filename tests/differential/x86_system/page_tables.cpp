// A case's page tables, in each format.

#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {
namespace {

constexpr u64 kPresent = 1, kWritable = 2, kUser = 4, kCaching = 0x18, kAccessed = 0x20, kDirty = 0x40,
              kLarge = 0x80, kIgnored = 0xe00;
constexpr u64 kOpen = kPresent | kWritable | kUser;
constexpr u64 kPageBytes = 0x1000;

}  // namespace

// The first and last entries of each table lead to the same place, as do those at the canonical boundary.
u64 World::alias(u64 physical, unsigned bits) {
    if (!pages() || bits < 32 || dice.oneIn(2)) {
        return physical;
    }
    if (bits == 32 || !r.isLongMode()) {
        return physical + ((r.cr4 & cr4::kPae) != 0 ? 0xffe0'0000 : 0xffc0'0000);
    }
    return physical +
           dice.pick({0xffe0'0000, 0x7fff'ffe0'0000, 0xffff'8000'0000'0000, 0xffff'ffff'ffe0'0000});
}

u64 World::twistedEntry(u64 entry, unsigned bytes) {
    entry |= dice.someOf(kCaching | kAccessed | kDirty | kIgnored);
    if (!dice.twists()) {
        return entry;
    }
    if (bytes == sizeof(u64) && dice.oneIn(3)) {
        return entry ^ u64 { 1 } << dice.pick({63, 63, 63, 63, 40, 45, 51, 52, 58, 62});
    }
    return entry ^ dice.pick({kPresent, kWritable, kWritable, kUser, kUser, kLarge, 0x100});
}

void World::mapPages() {
    using namespace page;
    const bool isWide = (r.cr4 & cr4::kPae) != 0;
    r.cr3 = (r.isLongMode() ? kPml4 : (isWide ? kPdpt + 0x20 * dice.below(4) : kDirectory)) |
            dice.someOf(kCaching);
    if (!pages()) {
        return;
    }
    const unsigned bytes = isWide ? 8 : 4;
    const unsigned last = kPageBytes / bytes - 1;
    const auto set = [&](u64 table, unsigned index, u64 entry) {
        put(table + index * bytes, twistedEntry(entry, bytes), bytes);
    };
    // Bit 12 of a large page's entry selects the PAT, and the next ones are reserved or extend the address.
    const auto tableOrLargePage = [&](u64 table) {
        if ((!isWide && (r.cr4 & cr4::kPse) == 0) || !dice.oneIn(8)) {
            return table | kOpen;
        }
        const bool guardsKernel = (r.cr4 & (cr4::kSmep | cr4::kSmap)) != 0;
        if (guardsKernel && cpl_ == 3 && !dice.twists()) {
            return table | kOpen;  // One page could not serve both the user and the handlers.
        }
        const u64 rights = guardsKernel && cpl_ < 3 ? kOpen & ~kUser : kOpen;
        return kLarge | rights | dice.maybe(kPageBytes) |
               (dice.twists() ? u64{1} << dice.pick({13, 20, 21}) : 0);
    };
    if (r.isLongMode()) {
        for (const unsigned index : {0, 255, 256, 511}) {
            set(kPml4, index, kPdpt | kOpen);
        }
        for (const unsigned index : {0, 3, 511}) {
            set(kPdpt, index, index == 0 ? tableOrLargePage(kDirectory) : kDirectory | kOpen);
        }
    } else if (isWide) {
        for (unsigned index = 0; index < 4; ++index) {
            const u64 present = index == 0 || (index == 3 && !dice.twists()) ? kPresent : 0;
            put((r.cr3 & ~kCaching) + index * bytes, kDirectory | present | dice.someOf(kCaching | kIgnored),
                bytes);
        }
    }
    set(kDirectory, 0, tableOrLargePage(kTable));
    set(kDirectory, last, tableOrLargePage(kTable));
    const auto entryFor = [&](u64 frame) {
        const bool isOwn = frame == kCode || frame == kData || frame == kSecondData;
        const bool isUser = frame == kUserLanding || frame == kUserStack || (isOwn && cpl_ == 3);
        return frame | kPresent | kWritable | (isUser ? kUser : 0);
    };
    for (u64 frame = 0; frame < kPml4; frame += kPageBytes) {
        set(kTable, frame / kPageBytes, entryFor(frame));
    }
    // Where a 16-bit stack wraps to, and the last page before each boundary.
    for (const u64 frame : {kKernelStack, kUserStack}) {
        set(kTable, (kArenaBytes + frame) / kPageBytes, entryFor(frame));
    }
    set(kTable, last, entryFor(kSecondData));
}

}  // namespace glassbox::x86::system_fuzz
