// A case's segments, gates and tasks.

#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {
namespace {

using namespace attribute;
using enum SystemType;

constexpr u16 kAvailable = 1 << 12;
constexpr u32 kLongestFineLimit = 0xf'ffff;
constexpr u32 kTssLimit = 0x67, kTss16Limit = 0x2b;
constexpr u32 kRoomyLimit = 0x7ff;

u16 systemAttributes(SystemType type, unsigned level) {
    return kPresent | level << kDplShift | static_cast<u16>(type);
}

u64 descriptorOf(const CachedSegment& segment) {
    const u64 units = segment.has(kGranular) ? segment.limit >> 12 : segment.limit;
    return bitField(units, 0, 16) | bitField(segment.base, 0, 24) << 16 | u64{segment.attributes} << 40 |
           bitField(units, 16, 4) << 48 | bitField(segment.base, 24, 8) << 56;
}

u64 gateOf(SystemType type, unsigned level, u16 selector, u64 offset, u64 count) {
    return bitField(offset, 0, 16) | u64{selector} << 16 | count << 32 |
           u64{systemAttributes(type, level)} << 40 | bitField(offset, 16, 16) << 48;
}

}  // namespace

// The access is expected to go `extent` bytes up or down from the offset. A twisted limit lies in that range.
Place World::reach(u64 physical, u16 attributes, unsigned offsetBits, int extent) {
    const u64 linear = alias(physical, 32);
    const u64 top = lowMask(offsetBits);
    const bool goesDown = (attributes & (kCode | kExpandDown)) == kExpandDown;
    u64 offset = linear;
    if (linear > top || dice.oneIn(2)) {
        offset = ((0x400 + dice.below(dice.oneIn(2) ? 0xf000 : top - 0x800)) & ~u64{7}) | physical % 8;
    }
    if (extent != 0 && dice.twists() && dice.oneIn(2)) {
        offset = (dice.below(32) - 16) & (dice.oneIn(2) ? top : UINT16_MAX);
    }
    u64 limit = goesDown ? dice.below(0x100)
                         : dice.pick({UINT32_MAX, UINT32_MAX, top, std::min(top, offset + 0x200)});
    if (extent != 0 && dice.twists()) {
        const u64 distance = dice.below(std::abs(extent) + 2);
        limit = (extent < 0 || dice.oneIn(8) ? offset - distance : offset + distance - 1) & UINT32_MAX;
    }
    if (limit > kLongestFineLimit) {
        attributes |= kGranular;
        limit |= 0xfff;
    }
    attributes |= dice.maybe(kAvailable, 8);
    return {{0, attributes, static_cast<u32>(limit), (linear - offset) & UINT32_MAX}, offset};
}

Place World::virtual8086Place(u64 physical, unsigned reach) {
    const u16 selector = dice.below((physical - reach) / 16 + 1);
    const u16 attributes = kPlainData | (r.isReal() ? 0 : 3 << kDplShift);
    return {{selector, attributes, UINT16_MAX, u64{selector} * 16}, physical - selector * 16};
}

Place World::codeAt(u64 physical, unsigned level, unsigned offsetBits, u16 size) {
    const bool conforms = dice.oneIn(6);
    const u16 attributes = kPresent | kCodeOrData | kCode | size | dice.someOf(kAccessed) |
                           (dice.oneIn(8) ? 0 : kReadable) | (conforms ? kConforming : 0) |
                           (conforms ? dice.below(level + 1) : level) << kDplShift;
    Place place = reach(physical, attributes, std::min(offsetBits, size == 0 ? 16U : 32U), 6);
    if (size == kLong) {
        place.offset = alias(physical, offsetBits);
    }
    return place;
}

Place World::stackAt(u64 physical, unsigned level, unsigned offsetBits, bool is64Bit) {
    const u16 attributes = (kPlainData & ~kAccessed) | dice.someOf(kAccessed) | (dice.oneIn(3) ? 0 : kBig) |
                           dice.maybe(kExpandDown, 4) | level << kDplShift;
    const unsigned bits = std::min(offsetBits, (attributes & kBig) != 0 ? 32U : 16U);
    Place place = reach(physical, attributes, bits, (attributes & kExpandDown) != 0 ? -40 : 24);
    if (is64Bit) {
        place.offset = alias(physical, offsetBits);
        if (offsetBits == 64 && dice.twists() && dice.oneIn(2)) {
            place.offset = dice.pick({u64{1} << 47, ~lowMask(47), u64{1} << 60}) + 8 * dice.below(10) - 32;
        }
    }
    return place;
}

Place World::code(unsigned level, unsigned offsetBits, bool is64Bit) {
    if (r.isReal()) {
        return virtual8086Place(landing(0), 0);
    }
    Place place = codeAt(landing(level), level, offsetBits, is64Bit ? kLong : dice.pick({0, kBig, kBig}));
    if (is64Bit && offsetBits == 64 && dice.twists()) {
        place.offset ^= u64{1} << dice.pick({47, 48, 63});
    }
    place.segment.selector = install(place.segment, level);
    return place;
}

Place World::stack(unsigned level, unsigned offsetBits, bool is64Bit) {
    Place place = stackAt(stackTop(level), level, offsetBits, is64Bit);
    place.segment.selector = r.isLongMode() && dice.oneIn(6) ? level : install(place.segment, level);
    return place;
}

u64 World::twistedDescriptor(u64 low) {
    constexpr unsigned kType = 40, kSystem = 44, kDpl = 45, kPresence = 47, kSize = 53;
    if (dice.twists()) {
        low ^= u64{1} << dice.pick({kPresence, kPresence, kPresence, kSystem, kSize, kSize + 1});
    }
    if (dice.twists()) {
        low ^= dice.oneIn(2) ? (1 + dice.below(3)) << kDpl : dice.anyBit(4) << kType;
    }
    return low;
}

u16 World::installRaw(u64 low, std::optional<u64> high, unsigned rpl, bool mayBeLocal) {
    const bool isLocal = mayBeLocal ? dice.oneIn(4) : dice.twists() && dice.oneIn(4);
    u16& end = tableEnds_[isLocal ? 1 : 0];
    const u16 selector = end | (isLocal ? 4 : 0);
    const u64 address = (isLocal ? page::kLdt : page::kGdt) + kTableOffset + end;
    put(address, twistedDescriptor(low), sizeof(u64));
    end += sizeof(u64);
    if (high) {
        put(address + sizeof(u64),
            *high ^ (dice.twists() ? u64{1} << dice.pick({15, 31, 32, 40, 44, 47}) : 0), 8);
        end += sizeof(u64);
    }
    if (dice.twists()) {
        return dice.pick(
            {dice.below(4), selector + 0x4000U, selector | dice.below(4), selector | dice.below(4)});
    }
    return selector | rpl;
}

u16 World::install(const CachedSegment& segment, unsigned rpl, bool mayBeLocal) {
    const bool isDouble = r.isLongMode() && !segment.has(kCodeOrData);
    return installRaw(descriptorOf(segment), isDouble ? std::optional{segment.base >> 32} : std::nullopt, rpl,
                      mayBeLocal);
}

u16 World::anySelector() {
    const u16 attributes = dice.someOf(0xf07f) | (dice.oneIn(8) ? 0 : kPresent) | dice.maybe(kCodeOrData) |
                           dice.maybe(3 << kDplShift);
    const u32 limit = dice.next();
    return install({0, attributes, limit, dice.someOf(UINT32_MAX)}, dice.maybe(dice.below(4)));
}

u16 World::systemSegment(SystemType type, u64 physical, u32 limit) {
    const unsigned level = dice.twists() ? dice.below(4) : 3;
    return install({0, systemAttributes(type, level), limit, alias(physical, 64)}, dice.below(4), false);
}

u16 World::callGate(unsigned level) {
    const bool isWide = r.isLongMode() || !dice.oneIn(3);
    const Place target = code(level, r.isLongMode() ? 64 : (isWide ? 32 : 16), r.isLongMode());
    const u64 count = r.isLongMode() ? 0 : dice.pick({0, 1, 2, 3, dice.below(0x100)});
    const u64 offset = target.offset | (isWide ? 0 : dice.someOf(0xffff'0000));
    const u64 low =
        gateOf(isWide ? CallGate : CallGate16, 3, target.segment.selector ^ dice.below(4), offset, count);
    return installRaw(low, r.isLongMode() ? std::optional{offset >> 32} : std::nullopt, dice.below(4), true);
}

u16 World::taskGate(u16 task) {
    const u64 low = gateOf(TaskGate, 3, task, dice.next(), 0);
    return installRaw(low, std::nullopt, dice.below(4), true);
}

void World::putInnerStacks(u64 tss, bool isWide) {
    if (r.isLongMode()) {
        for (const unsigned index : {0, 1, 2, 4, 5}) {  // RSP0 to RSP2, IST1 and IST2.
            put(tss + 4 + 8 * index, stackAt(stackTop(0), 0, 64, true).offset, sizeof(u64));
        }
        return;
    }
    if (!innerStacks_) {
        innerStacks_ = {stack(0, 16, false), stack(1, isWide ? 32 : 16, false),
                        stack(2, isWide ? 32 : 16, false)};
    }
    const unsigned width = isWide ? 4 : 2;
    for (unsigned level = 0; level < 3; ++level) {
        put(tss + width + 2 * width * level, (*innerStacks_)[level].offset, width);
        put(tss + 2 * width + 2 * width * level, (*innerStacks_)[level].segment.selector, sizeof(u16));
    }
}

// The order in which a switch checks the new task's selectors is model-specific, so at most one is twisted.
u16 World::makeTask(bool isBusy, bool isHandler) {
    const u64 tss = page::kOtherTasks + kTableOffset * ++taskCount_;
    const bool isWide = isHandler || !dice.oneIn(3);
    const bool isVirtual8086 = isWide && !isHandler && dice.oneIn(6);
    const unsigned width = isWide ? 4 : 2;
    const unsigned level = isHandler ? 0 : dice.below(4);
    const unsigned segmentCount = isWide ? kSegmentCount : Ds + 1;
    const u64 twisted = isHandler || dice.oneIn(2) ? Dice::kNever : dice.below(segmentCount + 1);
    const u64 odds = dice.setTwistOdds(Dice::kNever);
    std::array<Place, kSegmentCount + 1> places{};
    for (unsigned id = 0; id <= segmentCount; ++id) {
        dice.setTwistOdds(id == twisted ? 4 : Dice::kNever);
        Place& place = places[id];
        if (id == segmentCount) {
            place.segment.selector = systemSegment(Ldt, page::kLdt + kTableOffset, kRoomyLimit);
        } else if (isVirtual8086) {
            place = virtual8086Place(id == Cs ? landing(3) : stackTop(3), 0x10);
        } else if (id == Cs || id == Ss) {
            place = id == Cs ? code(level, 8 * width, false) : stack(level, 8 * width, false);
        } else if (id == twisted || (!isHandler && dice.oneIn(2))) {
            const u16 attributes = (kPlainData & ~kAccessed) | 3 << kDplShift;
            place.segment.selector = install(reach(page::kData, attributes, 32, 0).segment, dice.below(4));
        }
    }
    dice.setTwistOdds(Dice::kNever);
    using namespace rflags;
    const u64 flags = kAlwaysSet | (isVirtual8086 ? kVm : 0) |
                      (isHandler ? 0
                                 : dice.someOf(kStatus | kIf | kDf | kIopl | kNt | kAc | kRf | kId | kVif) |
                                       dice.maybe(kTf, 16) | dice.maybe(0xffc0'8028, 16));
    const u64 fields = tss + (isWide ? 0x20 : 0x0e);
    put(fields, places[Cs].offset, width);
    put(fields + width, flags, width);
    put(fields + (2 + Rsp) * width, places[Ss].offset, width);
    for (unsigned id = 0; id <= segmentCount; ++id) {
        put(fields + (10 + id) * width, places[id].segment.selector, sizeof(u16));
    }
    if (isWide) {
        put(tss + 0x1c, r.cr3 ^ dice.maybe(8), sizeof(u32));
        put(tss + 0x64, isHandler ? 0 : dice.maybe(1, 8), 1);
    }
    if (!isHandler) {
        putInnerStacks(tss, isWide);
    }
    // Segments are undefined after a fault in the new task, so that only another task can handle it.
    if (twisted != Dice::kNever) {
        for (const u8 vector : {10, 11, 12, 13}) {
            setTaskHandler(vector, makeTask(false, true), 0);
        }
    }
    dice.setTwistOdds(odds);
    const u32 least = isWide ? kTssLimit : kTss16Limit;
    const auto type =
        static_cast<SystemType>(static_cast<u8>(isWide ? Tss : Tss16) | (isBusy ? kBusyBit : 0));
    return systemSegment(type, tss, dice.twists() ? least - dice.below(2) : least + dice.maybe(0x20));
}

u16 World::task(bool isBusy) { return makeTask(isBusy, false); }

void World::setTables() {
    r.segments[Gdtr] = {0, 0, kRoomyLimit, alias(page::kGdt + kTableOffset, 64)};
    r.segments[Idtr] = {0, 0, kRoomyLimit, alias(page::kIdt + kTableOffset, 64)};
    if (dice.twists()) {
        const unsigned entryBytes = r.isReal() ? 4 : (r.isLongMode() ? 16 : 8);
        r.segments[Idtr].limit =
            entryBytes * dice.pick({9, 13, 14, 15, kExternalVector + 1}) - 1 - dice.below(2);
    }
    if (!dice.twists()) {
        r.segments[Ldtr] = {0x7f0, systemAttributes(Ldt, 0), kRoomyLimit,
                            alias(page::kLdt + kTableOffset, 64)};
    }
    const bool isWide = r.isLongMode() || !dice.oneIn(5);
    CachedSegment& tss = r.segments[Tr];
    tss = {0, systemAttributes(isWide ? BusyTss : BusyTss16, 0), kRoomyLimit,
           alias(page::kTss + kTableOffset, 64)};
    const u64 odds = dice.setTwistOdds(Dice::kNever);
    tss.selector = install(tss, 0, false);
    dice.setTwistOdds(std::min(odds, odds_.segments));
    if (dice.twists()) {
        tss.limit = dice.oneIn(2) ? dice.below(0x38) : dice.pick({0x28, 0x29, 0x2b, 0x5e, 0x5f, 0x66, 0x67});
    }
    if (!r.isReal()) {
        putInnerStacks(page::kTss + kTableOffset, isWide);
    }
    dice.setTwistOdds(odds);
}

void World::putGate(u8 vector, u64 low, u64 high) {
    const unsigned bytes = r.isLongMode() ? 16 : 8;
    const u64 address = page::kIdt + kTableOffset + vector * bytes;
    put(address, twistedDescriptor(low), sizeof(u64));
    if (r.isLongMode()) {
        put(address + sizeof(u64), high, sizeof(u64));
    }
}

// Each vector comes to rest at an address of its own.
void World::putHandlerGate(u8 vector, const Place& handler, unsigned gateLevel, bool isWide) {
    const u64 offset = handler.offset + 2 * vector;
    if (r.isReal()) {
        return put(page::kIdt + kTableOffset + 4 * vector, u64{handler.segment.selector} << 16 | offset, 4);
    }
    const bool masks = !dice.oneIn(4);
    const SystemType type =
        isWide ? (masks ? InterruptGate : TrapGate) : (masks ? InterruptGate16 : TrapGate16);
    const u64 stackIndex = r.isLongMode() ? dice.pick({0, 0, 0, 1, 2}) : 0;
    putGate(vector, gateOf(type, gateLevel, handler.segment.selector, offset, stackIndex), offset >> 32);
}

void World::setHandler(u8 vector, unsigned gateLevel) {
    if (!r.isReal() && !r.isLongMode() && dice.oneIn(6)) {
        return setTaskHandler(vector, task(false), gateLevel);
    }
    const bool isWide = r.isLongMode() || !dice.oneIn(3);
    const unsigned level = r.isVirtual8086() && !dice.twists() ? 0 : dice.below(cpl_ + 1);
    Place handler = code(level, r.isLongMode() ? 64 : (isWide ? 32 : 16), r.isLongMode());
    handler.offset -= 2 * vector;
    putHandlerGate(vector, handler, gateLevel, isWide);
}

void World::setTaskHandler(u8 vector, u16 task, unsigned gateLevel) {
    putGate(vector, gateOf(TaskGate, gateLevel, task, 0, 0), 0);
}

void World::setHandlers() {
    const bool isWide = r.isLongMode() || !dice.oneIn(8);
    Place handler = virtual8086Place(landing(0), 0);
    if (!r.isReal()) {
        const u16 size = r.isLongMode() ? kLong : dice.pick({0, kBig, kBig});
        handler = codeAt(landing(0), 0, r.isLongMode() ? 64 : (isWide ? 32 : 16), size);
        handler.segment.attributes &= ~kConforming;
        handler.segment.selector = install(handler.segment, 0, false);
    }
    for (const u8 vector : {1, 6, 8, 10, 11, 12, 13, 14, 17}) {
        putHandlerGate(vector, handler, 0, isWide);
    }
    if (!r.isReal() && !r.isLongMode() && odds_.handlers < Odds{}.handlers && dice.oneIn(3)) {
        const u64 odds = dice.setTwistOdds(Dice::kNever);
        setTaskHandler(static_cast<u8>(Exception::DoubleFault), makeTask(false, true), 0);
        dice.setTwistOdds(odds);
    }
}

}  // namespace glassbox::x86::system_fuzz
