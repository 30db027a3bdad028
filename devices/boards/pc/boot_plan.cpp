#include "devices/boards/pc/boot_plan.h"

#include <algorithm>

#include "devices/boards/elf_loader.h"
#include "devices/boards/pc/pc.h"
#include "ir/page.h"

namespace glassbox::devices::pc {

namespace {
// SeaBIOS keeps its tables at the top of RAM, and its data just below the VGA.
constexpr u64 kBiosTableBytes = 256 << 10, kBiosData = 0x9'fc00;
}  // namespace

u64 BiosReport::ramAt(u64 address) const {
    for (const Region& region : regions) {
        if (region.type == kUsableRam && address - region.base < region.bytes) {
            return region.base + region.bytes - address;
        }
    }
    return 0;
}

u64 BootPlan::usableEnd() const { return staging_.size() - kBiosTableBytes; }

u64 BootPlan::claimedEnd() const {
    u64 end = kHighMemory;
    for (const Extent& extent : claimed_) {
        end = std::max(end, extent.end);
    }
    return end;
}

std::span<u8> BootPlan::claim(const emu::File& file, u64 address, u64 bytes) {
    const u64 end = address + bytes;
    if (end > usableEnd()) {
        LoadArea{staging_, 0}.failToFit(file, end + kBiosTableBytes);
    }
    if (address < kHighMemory && end > kBiosData) {
        file.fail(fmt::format("it loads at {:#x}, but {:#x} to {:#x} is not free", address, kBiosData,
                              kHighMemory - 1));
    }
    claimed_.push_back({address, end});
    moveScratchClear(file);
    return staging_.modify(address, bytes);
}

void BootPlan::moveScratchClear(const emu::File& file) {
    const auto overlaps = [this](const Extent& extent) {
        return extent.start < scratchBase_ + kScratchEnd && extent.end > scratchBase_ + kScratch;
    };
    while (std::ranges::any_of(claimed_, overlaps)) {
        scratchBase_ += ir::kPageSize;
        if (scratchBase_ + kScratchEnd > kBiosData) {
            file.fail("it leaves no 32 KiB free below 640 KiB, for the boot information");
        }
    }
}

LoadedKernel BootPlan::loadElf(const KernelFile& kernel, std::optional<u64> entry) {
    constexpr u64 kDevices = 0xe000'0000;
    const ElfTarget target{{staging_, kHighMemory, staging_.size() - kHighMemory, kHighMemory},
                           kDevices,
                           LoadArea{staging_, 0, kBiosData}};
    LoadedKernel loaded = devices::loadElf(kernel, target, entry);
    for (const Extent& segment : loaded.segments) {
        claim(kernel.file(), segment.start, segment.end - segment.start);
    }
    return loaded;
}

u64 BootPlan::loadHigh(const emu::File& file, u64 lowest, u64 end) {
    const u64 bytes = file.size(), top = std::min(end, usableEnd());
    const u64 address =
        std::max(roundUp(lowest, ir::kPageSize), (top - std::min(top, bytes)) & -ir::kPageSize);
    if (address + bytes > end) {
        file.fail(fmt::format("too large: it must end below {:#x}", end));
    }
    file.readAt(0, claim(file, address, bytes));
    return address;
}

namespace {

// mov ds, ax, and the same for es, fs, gs and ss
constexpr std::array<u8, 10> kLoadDataSegments{0x8e, 0xd8, 0x8e, 0xc0, 0x8e, 0xe0, 0x8e, 0xe8, 0x8e, 0xd0};

}  // namespace

void BootPlan::enterInRealMode(u16 codeSegment, u16 dataSegment) {
    entryCode_.add({0xb8}).le(2, dataSegment).add(kLoadDataSegments);  // mov ax, dataSegment
    entryCode_.add({0xbc}).le(2, 0xfff0);                              // mov sp, 0xfff0
    entryCode_.add({0xea, 0, 0}).le(2, codeSegment);                   // jmp codeSegment:0
}

// What is too long for low memory follows the kernel.
void BootPlan::placeInformation(const emu::File& file) {
    BiosReport longest{std::vector<BiosReport::Region>(BiosReport::kMostRegions), 1,
                       Bytes(BiosReport::kRsdpBytes), Bytes(BiosReport::kSmbiosBytes),
                       Bytes(wantsApm_ ? BiosReport::kApmBytes : 0)};
    if (graphics_) {
        longest.screen.emplace();
    }
    informationAddress_ = scratchBase_ + kInformation;
    if (const u64 bytes = describe_(0, longest).size(); bytes > kScratchEnd - kInformation) {
        informationAddress_ = roundUp(claimedEnd(), ir::kPageSize);
        claim(file, informationAddress_, bytes);
    }
}

void BootPlan::enterInProtectedMode(const emu::File& file, u32 entry, u32 eax, Describer describe) {
    describe_ = std::move(describe);
    placeInformation(file);

    constexpr u32 kGdtOffset = 0x80, kGdt = kEntryCode + kGdtOffset, kCodeSelector = 8, kDataSelector = 16;
    constexpr u8 kCsPrefix = 0x2e, kOperandSizePrefix = 0x66;
    Bytes& code = entryCode_;
    const bool isMoved = scratchBase_ != 0;
    const auto prefix = [&](u8 byte) -> Bytes& { return isMoved ? code.add({byte}) : code; };
    prefix(kCsPrefix).add({0x0f, 0x01, 0x16}).le(2, kGdt);       // lgdt [kGdt]
    code.add({0x0f, 0x20, 0xc0, 0x0c, 0x01, 0x0f, 0x22, 0xc0});  // mov eax, cr0; or al, 1; mov cr0, eax
    prefix(kOperandSizePrefix).add({0xea});                      // jmp kCodeSelector:next
    const unsigned offsetBytes = isMoved ? 4 : 2;
    const u32 next = scratchBase_ + kEntryCode + code.size() + offsetBytes + 2;
    code.le(offsetBytes, next).le(2, kCodeSelector);
    code.add({0xb8}).le(4, kDataSelector).add(kLoadDataSegments);        // mov eax, kDataSelector
    code.add({0xbc}).le(4, kScratch);                                    // mov esp, kScratch
    code.add({0xb8}).le(4, eax).add({0xbb}).le(4, informationAddress_);  // mov eax, ...; mov ebx, ...
    code.add({0xb9}).le(4, entry).add({0xff, 0xe1});                     // mov ecx, entry; jmp ecx
    // The null descriptor holds LGDT's operand.
    code.align(kGdtOffset)
        .le(2, 3 * 8 - 1)
        .le(6, scratchBase_ + kGdt)
        .le(8, 0x00cf'9b00'0000'ffff)
        .le(8, 0x00cf'9300'0000'ffff);

    protectedEntryCode_.add({0x0f, 0x01, 0x15}).le(4, scratchBase_ + kGdt);  // lgdt [kGdt]
    protectedEntryCode_.add({0xea}).le(4, next).le(2, kCodeSelector);        // jmp kCodeSelector:next
}

void BootPlan::carryOut(emu::Bus& bus, const BiosReport& report) const {
    for (const Extent& extent : claimed_) {
        bus.copyToGuest(extent.start, staging_.view(extent.start, extent.end - extent.start));
    }
    bus.copyToGuest(scratchBase_ + kEntryCode, entryCode_);
    if (describe_) {
        bus.copyToGuest(informationAddress_, describe_(informationAddress_, report));
    }
}

}  // namespace glassbox::devices::pc
