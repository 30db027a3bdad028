#include "devices/boards/user_map.h"

#include <fmt/core.h>

#include "cpu/arm/arm_cpu.h"
#include "cpu/x86/x86_cpu.h"
#include "devices/bytes.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using emu::InputError;
using ir::kPageSize;

// The first frame has the pool's accounts, in which zeros mean that nothing has been taken. Each free frame
// begins with the address of the next.
constexpr u64 kFreshTaken = 0, kFirstFree = 8, kFreeCount = 16;
// x86 uses only the first root.
constexpr u64 kLowRoot = kPageSize, kHighRoot = 2 * kPageSize, kFirstFresh = 3 * kPageSize;
constexpr unsigned kAddressBits = 48, kIndexBits = 9, kLevels = 4;
constexpr u64 kFrameMask = lowMask(kAddressBits) & -kPageSize;

}  // namespace

u64 UserMap::poolBytesFor(u64 mappedBytes) {
    constexpr u64 kForScatteredTables = 4 << 20, kPagesPerTable = 256;
    return roundUp(mappedBytes + mappedBytes / kPagesPerTable, kPageSize) + kForScatteredTables;
}

UserMap::UserMap(emu::Machine& machine, u64 poolBytes, bool isWide, Writer write)
    : machine_(machine),
      poolBytes_(poolBytes),
      isWide_(isWide),
      isArm_(dynamic_cast<arm::ArmCpu*>(&machine.cpu()) != nullptr),
      write_(std::move(write)) {}

void UserMap::activate() const {
    constexpr u64 kBothHalves = 0x2'8010'0010;  // 48 bits in, 40 bits out, and pages of 4 KiB.
    if (isArm_) {
        arm::State& state = dynamic_cast<arm::ArmCpu&>(machine_.cpu()).state();
        state.el1.ttbr0 = kLowRoot;
        state.el1.ttbr1 = kHighRoot;
        state.el1.tcr = kBothHalves;
        state.followControls();
    } else {
        x86::State& state = dynamic_cast<x86::X86Cpu&>(machine_.cpu()).state();
        state.cr3 = kLowRoot;
        state.efer |= x86::efer::kNxe;
    }
}

u64 UserMap::load(u64 physical) const {
    if (physical > poolBytes_ - sizeof(u64)) {
        throw InputError("a write to physical memory has damaged the page tables");
    }
    return littleEndian(machine_.bus().ram().view(physical, sizeof(u64)), 0, sizeof(u64));
}

void UserMap::store(u64 physical, u64 value) const { write_(physical, Bytes{}.le(sizeof value, value)); }

u64 UserMap::takeFrame() const {
    if (const u64 frame = load(kFirstFree); frame != 0) {
        store(kFirstFree, load(frame));
        store(kFreeCount, load(kFreeCount) - 1);
        write_(frame, Bytes(kPageSize));
        return frame;
    }
    const u64 taken = load(kFreshTaken);
    store(kFreshTaken, taken + kPageSize);
    return kFirstFresh + taken;
}

void UserMap::giveBack(u64 frame) const {
    store(frame, load(kFirstFree));
    store(kFirstFree, frame);
    store(kFreeCount, load(kFreeCount) + 1);
}

u64 UserMap::placeOf(u64 address, bool makesTables) const {
    constexpr u64 kArmTable = 3, kX86Table = 0x27;  // Present, writable, user and accessed.
    u64 table = isArm_ && bitSet(address, 63) ? kHighRoot : kLowRoot;
    for (unsigned level = kLevels - 1;; --level) {
        const u64 place =
            table + sizeof(u64) * bitField(address, ir::kPageShift + kIndexBits * level, kIndexBits);
        if (level == 0) {
            return place;
        }
        if (load(place) == 0 && !makesTables) {
            return 0;
        }
        if (load(place) == 0) {
            store(place, takeFrame() | (isArm_ ? kArmTable : kX86Table));
        }
        table = load(place) & kFrameMask;
    }
}

// A page with no rights is the kernel's. x86 cannot deny reads alone, so neither does Arm here.
u64 UserMap::entryFor(u64 frame, Rights rights) const {
    const bool isUsers = rights.reads || rights.writes || rights.executes;
    if (isArm_) {
        constexpr u64 kPage = 0x703, kUser = 1 << 6, kReadOnly = 1 << 7, kNoExecute = u64{1} << 54;
        return frame | kPage | (isUsers ? kUser : 0) | (rights.writes ? 0 : kReadOnly) |
               (rights.executes ? 0 : kNoExecute);
    }
    constexpr u64 kPage = 0x61, kWritable = 1 << 1, kUser = 1 << 2, kNoExecute = u64{1} << 63;
    return frame | kPage | (isUsers ? kUser : 0) | (rights.writes ? kWritable : 0) |
           (rights.executes ? 0 : kNoExecute);
}

void UserMap::checkRange(u64 address, u64 bytes) const {
    if (bytes == 0 || (address | bytes) % kPageSize != 0) {
        throw InputError("a mapping must cover whole pages of 4 KiB");
    }
    const unsigned halfBits = isWide_ ? (isArm_ ? kAddressBits : kAddressBits - 1) : 32;
    const u64 last = address + bytes - 1, half = address >> halfBits;
    if (last < address || last >> halfBits != half ||
        (half != 0 && (!isWide_ || half != ~u64{0} >> halfBits))) {
        throw InputError(
            fmt::format("this CPU does not have all the addresses from {:#x} to {:#x}", address, last));
    }
}

void UserMap::requireRoom(u64 address, u64 bytes, u64 frames) const {
    for (unsigned level = 1; level < kLevels; ++level) {
        const unsigned spanLog2 = ir::kPageShift + kIndexBits * level;
        frames += ((address + bytes - 1) >> spanLog2) - (address >> spanLog2) + 1;
    }
    if (frames > load(kFreeCount) + (poolBytes_ - kFirstFresh - load(kFreshTaken)) / kPageSize) {
        throw InputError(fmt::format("the machine has no memory left for {:#x} more bytes", bytes));
    }
}

void UserMap::requireAll(u64 address, u64 bytes, bool areMapped) const {
    for (u64 page = address; page - address < bytes; page += kPageSize) {
        if (const u64 place = placeOf(page, false); (place != 0 && load(place) != 0) != areMapped) {
            throw InputError(fmt::format("{:#x} is {}", page, areMapped ? "not mapped" : "mapped already"));
        }
    }
}

void UserMap::map(u64 address, u64 bytes, Rights rights) const {
    checkRange(address, bytes);
    requireRoom(address, bytes, bytes / kPageSize);
    requireAll(address, bytes, false);
    for (u64 offset = 0; offset < bytes; offset += kPageSize) {
        const u64 place = placeOf(address + offset, true);
        store(place, entryFor(takeFrame(), rights));
    }
}

void UserMap::mapDevice(u64 address, u64 bytes, u64 physical) const {
    checkRange(address, bytes);
    requireRoom(address, bytes, 0);
    requireAll(address, bytes, false);
    for (u64 offset = 0; offset < bytes; offset += kPageSize) {
        store(placeOf(address + offset, true), entryFor(physical + offset, {true, true, false}));
    }
}

void UserMap::protect(u64 address, u64 bytes, Rights rights) const {
    checkRange(address, bytes);
    requireAll(address, bytes, true);
    for (u64 offset = 0; offset < bytes; offset += kPageSize) {
        const u64 place = placeOf(address + offset, false);
        store(place, entryFor(load(place) & kFrameMask, rights));
    }
}

void UserMap::unmap(u64 address, u64 bytes) const {
    checkRange(address, bytes);
    requireAll(address, bytes, true);
    for (u64 offset = 0; offset < bytes; offset += kPageSize) {
        const u64 place = placeOf(address + offset, false), frame = load(place) & kFrameMask;
        store(place, 0);
        if (frame < poolBytes_) {
            giveBack(frame);
        }
    }
}

}  // namespace glassbox::devices
