#pragma once

#include "devices/boards/board.h"
#include "devices/boards/kernel_file.h"
#include "devices/bytes.h"

namespace glassbox::devices::pc {

// What only the BIOS knows, once it has run.
struct BiosReport {
    static constexpr unsigned kMostRegions = 64, kRsdpBytes = 20;
    struct Region {
        u64 base, bytes;
        u32 type;
    };

    std::vector<Region> regions;
    u32 rsdpAddress = 0;  // Zero if there is none.
    Bytes rsdp;

    // The usable bytes from this address on.
    u64 ramAt(u64 address) const;
};

// A kernel that waits to be put into RAM when the BIOS has finished with it.
class BootPlan {
public:
    // Low memory that is ours: the stub's code, then the information for the kernel. These are offsets in
    // scratchSegment(), which is 0 unless the kernel itself loads there.
    static constexpr u32 kScratch = 0x8000, kEntryCode = 0x8800, kInformation = 0x9000,
                         kScratchEnd = 0x1'0000;

    explicit BootPlan(u64 lowRamBytes) : staging_(lowRamBytes) {}

    // An image of RAM. Only what is claimed of it reaches the guest.
    LoadArea area() { return {staging_, 0}; }
    u64 usableEnd() const;
    u64 claimedEnd() const;
    u16 scratchSegment() const { return scratchBase_ / 16; }
    u32 informationAddress() const { return scratchBase_ + kInformation; }
    // Refuses `file` if the range is not free RAM.
    std::span<u8> claim(const emu::File& file, u64 address, u64 bytes);
    void claimSegments(const emu::File& file, const LoadedKernel& kernel);
    // Loads a file on a page boundary, as high as it fits between two addresses. Returns its address.
    u64 loadHigh(const emu::File& file, u64 lowest, u64 end);

    // With every data segment the same, and the stack at its top.
    void enterInRealMode(u16 codeSegment, u16 dataSegment);
    // With flat segments and no paging. EBX points to what `describe` returns, at informationAddress().
    void enterInProtectedMode(u32 entry, u32 eax, std::function<Bytes(const BiosReport&)> describe);

    void carryOut(emu::Bus& bus, const BiosReport& report) const;

private:
    void moveScratchClear(const emu::File& file);

    emu::Ram staging_;
    u32 scratchBase_ = 0;
    std::vector<Extent> claimed_;
    Bytes entryCode_;
    std::function<Bytes(const BiosReport&)> describe_;
};

// How much of a bzImage is its boot sector and its real-mode code.
u64 linuxSetupBytes(std::span<const u8> image);

// One for each way to boot. They throw InputError.
void planLinux(BootPlan& plan, const KernelFile& kernel, const BoardConfig& config,
               std::span<const u8> entropy);
// These return false if the kernel is not of their kind.
bool planMultiboot1(BootPlan& plan, KernelFile& kernel, const BoardConfig& config);
bool planMultiboot2(BootPlan& plan, KernelFile& kernel, const BoardConfig& config);
bool planPvh(BootPlan& plan, KernelFile& kernel, const BoardConfig& config);

}  // namespace glassbox::devices::pc
