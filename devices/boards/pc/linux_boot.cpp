#include <algorithm>

#include "devices/boards/pc/boot_plan.h"
#include "devices/boards/pc/pc.h"

// The Linux/x86 boot protocol (Documentation/x86/boot.rst), through its 16-bit entry.
namespace glassbox::devices::pc {

namespace {

// A field of the setup header: where it is, since which version, and what holds before that.
struct Field {
    u16 offset;
    u8 bytes;
    u16 since = 0;
    u32 fallback = 0;
};
constexpr Field kSetupSectors{0x1f1, 1}, kParagraphs{0x1f4, 4, 0x204}, kVersion{0x206, 2},
    kLoaderType{0x210, 1};
constexpr Field kLoadFlags{0x211, 1}, kInitrdAddress{0x218, 4}, kInitrdBytes{0x21c, 4}, kHeapEnd{0x224, 2};
constexpr Field kCommandLineAddress{0x228, 4}, kInitrdLimit{0x22c, 4, 0x203, 0x37ff'ffff};
constexpr Field kCommandLineLimit{0x238, 4, 0x206, 255}, kSetupData{0x250, 8, 0x209};
constexpr Field kPreferredAddress{0x258, 4, 0x20a, kHighMemory}, kInitBytes{0x260, 4, 0x20a};

constexpr u16 kOldestVersion = 0x202;
constexpr u8 kLoadedHigh = 0x01, kCanUseHeap = 0x80, kUnregisteredLoader = 0xff;
constexpr u32 kRandomSeed = 9;  // A type of setup data.
constexpr u32 kSectorBytes = 512, kSetup = 0x1'0000, kMostSetupBytes = 0xe000, kCommandLine = 0x2'0000;
constexpr u64 kMostCommandLineBytes = 0xffff;

}  // namespace

u64 linuxSetupBytes(std::span<const u8> image) {
    constexpr u64 kUnstatedSectors = 4;
    const u64 sectors = littleEndian(image, kSetupSectors.offset, kSetupSectors.bytes);
    return (1 + (sectors != 0 ? sectors : kUnstatedSectors)) * kSectorBytes;
}

void planLinux(BootPlan& plan, const KernelFile& kernel, const BoardConfig& config,
               std::span<const u8> entropy) {
    const emu::File& file = kernel.file();
    const u64 version = kernel.headField(kVersion.offset, kVersion.bytes);
    const auto get = [&](Field field) {
        return version >= field.since ? kernel.headField(field.offset, field.bytes) : field.fallback;
    };

    const u64 setupBytes = linuxSetupBytes(kernel.head());
    // The last paragraph need not be whole.
    if (const u64 expected = setupBytes + get(kParagraphs) * 16;
        file.size() <= setupBytes || file.size() + 15 < expected) {
        file.fail(
            fmt::format("truncated: {} bytes, where its header says at least {}", file.size(), expected));
    }
    if (version < kOldestVersion || (get(kLoadFlags) & kLoadedHigh) == 0 || setupBytes > kMostSetupBytes) {
        file.fail(
            "only a bzImage of boot protocol 2.02 or later, with at most 56 KiB of setup code, is supported");
    }
    if (const u64 limit = std::min(get(kCommandLineLimit), kMostCommandLineBytes);
        config.commandLine.size() > limit) {
        file.fail(fmt::format("it takes at most {} bytes of -append", limit));
    }
    const u64 end = std::max(kHighMemory + file.size(), get(kPreferredAddress) + get(kInitBytes));
    plan.claim(file, end, 0);  // It unpacks itself up to there.
    file.readAt(setupBytes, plan.claim(file, kHighMemory, file.size() - setupBytes));

    const std::span<u8> setup = plan.claim(file, kSetup, setupBytes);
    file.readAt(0, setup);
    const auto set = [&](Field field, u64 value) {
        if (version >= field.since) {
            storeLittleEndian(setup, field.offset, field.bytes, value);
        }
    };
    set(kLoaderType, kUnregisteredLoader);
    set(kLoadFlags, get(kLoadFlags) | kCanUseHeap);
    set(kHeapEnd, kCommandLine - kSetup - kSectorBytes);
    set(kCommandLineAddress, kCommandLine);
    if (!config.initrd.empty()) {
        const emu::File initrd = config.media->openFile("initrd", config.initrd);
        set(kInitrdAddress, plan.loadHigh(initrd, end, get(kInitrdLimit) + 1));
        set(kInitrdBytes, initrd.size());
    }

    Bytes extras = Bytes{}.text(config.commandLine).zeros(1).align(16);
    set(kSetupData, kCommandLine + extras.size());
    extras.le(8, get(kSetupData)).le(4, kRandomSeed).le(4, entropy.size()).add(entropy);
    std::ranges::copy(extras, plan.claim(file, kCommandLine, extras.size()).begin());
    plan.enterInRealMode((kSetup + kSectorBytes) / 16, kSetup / 16);
}

}  // namespace glassbox::devices::pc
