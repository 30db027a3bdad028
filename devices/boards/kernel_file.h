#pragma once

#include <array>
#include <optional>

#include "devices/boards/board_config.h"
#include "devices/boards/kernel_unpacker.h"
#include "emu/bus/ram.h"

namespace glassbox::devices {

// A machine's RAM as a loader sees it.
struct LoadArea {
    emu::Ram& ram;
    u64 base;
    u64 size = ram.size();
    u64 ramOffset = 0;

    u64 end() const { return base + size; }
    bool holds(u64 address, u64 bytes) const {
        return address >= base && address <= end() && bytes <= end() - address;
    }
    std::span<u8> at(u64 address, u64 bytes) const { return ram.modify(ramOffset + address - base, bytes); }
    // Refuses a file that needs RAM up to the address `top`.
    [[noreturn]] void failToFit(const emu::File& file, u64 top) const;
};

struct Extent {
    u64 start, end;
};

struct LoadedKernel {
    u64 entry;
    u64 start, end;                // The addresses that it occupies in RAM.
    std::vector<Extent> segments;  // Of an ELF file.
};

inline constexpr std::string_view kAArch64 = "AArch64", kAArch32 = "32-bit Arm", kX86 = "x86";

struct MultibootVersion {
    u32 magic;
    u32 searchedBytes, alignment;
    u32 summedWords;
};
inline constexpr MultibootVersion kMultiboot1{0x1bad'b002, 8192, 4, 3}, kMultiboot2{0xe852'50d6, 32768, 8, 4};

// The file given to -kernel, without its wrapper and known by its first bytes. Throws InputError if it is no
// kernel at all.
class KernelFile {
public:
    enum class Format : u8 { Elf, LinuxImage, FlatMultiboot, RawCode };
    static constexpr std::size_t kHeadBytes = kMultiboot2.searchedBytes;

    explicit KernelFile(const BoardConfig& config);

    // That of an ELF or x86 kernel is unpacked, so it can be read at any offset.
    const emu::File& file() const { return *file_; }
    u32 revision() const { return revision_; }
    Format format() const { return format_; }
    std::string_view architecture() const { return architecture_; }
    void requireArchitecture(std::string_view wanted) const;
    // Its offset.
    std::optional<u64> findMultibootHeader(const MultibootVersion& version) const;
    // Refuses a file that no loader takes. A Multiboot header with a wrong checksum is the likelier cause.
    [[noreturn]] void failAsUnknown(std::string_view cause) const;

    // The start of the file, unpacked, and a little-endian number from it, with zeros past its end.
    std::span<const u8> head() const { return head_; }
    u64 headField(u64 offset, unsigned bytes) const;
    // Puts all of it at `usualStart`, or where its wrapper asks. It is to occupy at least `memoryBytes`, and
    // a header has given it a length of at least `fileBytes`.
    LoadedKernel unpackTo(const LoadArea& area, u64 usualStart, u64 memoryBytes, u64 fileBytes);

private:
    bool hasMagic(u64 offset, std::string_view magic) const;
    std::vector<u64> findMultibootMagic(const MultibootVersion& version) const;
    void readHead();
    void replaceContents(std::span<const u8> contents);
    void identify(u16 statedMachine);

    std::string path_;
    u32 revision_;
    std::unique_ptr<const emu::File> file_;
    std::optional<KernelUnpacker> unpacker_;  // It goes on from the end of the head.
    Bytes head_;
    std::optional<u64> loadAddress_;
    u64 entryOffset_ = 0;
    Format format_ = Format::LinuxImage;
    std::string_view architecture_;
};

}  // namespace glassbox::devices
