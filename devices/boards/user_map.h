#pragma once

#include "emu/machine/machine.h"

namespace glassbox::devices {

// The address space of a BareBoard's user program, in which pages can be mapped anywhere. RAM is a pool of
// frames, and all that this knows is in that pool too, so a snapshot holds it. Failures are InputErrors, and
// change nothing.
class UserMap {
public:
    struct Rights {
        bool reads, writes, executes;
    };
    // Stores to physical memory.
    using Writer = std::function<void(u64 address, std::span<const u8> bytes)>;

    // With room for the tables.
    static u64 poolBytesFor(u64 mappedBytes);

    // `isWide` says that addresses have 64 bits.
    UserMap(emu::Machine& machine, u64 poolBytes, bool isWide, Writer write);

    // After each reset of the CPU.
    void activate() const;
    void map(u64 address, u64 bytes, Rights rights) const;
    void mapDevice(u64 address, u64 bytes, u64 physical) const;
    void protect(u64 address, u64 bytes, Rights rights) const;
    void unmap(u64 address, u64 bytes) const;

private:
    u64 load(u64 physical) const;
    void store(u64 physical, u64 value) const;
    u64 takeFrame() const;
    void giveBack(u64 frame) const;
    // The physical address of the page's entry. It is 0 if there is no table for it, and none is to be made.
    u64 placeOf(u64 address, bool makesTables) const;
    u64 entryFor(u64 frame, Rights rights) const;
    void checkRange(u64 address, u64 bytes) const;
    void requireRoom(u64 address, u64 bytes, u64 frames) const;
    void requireAll(u64 address, u64 bytes, bool areMapped) const;

    emu::Machine& machine_;
    u64 poolBytes_;
    bool isWide_, isArm_;
    Writer write_;
};

}  // namespace glassbox::devices
