#pragma once

#include <array>
#include <optional>

#include "emu/host/media.h"
#include "emu/ram.h"

namespace glassbox::devices {

// A machine's RAM as a loader sees it.
struct LoadArea {
    emu::Ram& ram;
    u64 base;
    u64 size = ram.size();

    u64 end() const { return base + size; }
    bool holds(u64 address, u64 bytes) const {
        return address >= base && address <= end() && bytes <= end() - address;
    }
    std::span<u8> at(u64 address, u64 bytes) const { return ram.modify(address - base, bytes); }
    // Refuses a file that needs RAM up to the address `top`.
    [[noreturn]] void failToFit(const emu::File& file, u64 top) const;
};

struct Extent {
    u64 start, end;
};

struct LoadedKernel {
    u64 entry;
    u64 start, end;                // The addresses that it occupies.
    std::vector<Extent> segments;  // Of an ELF file.
};

inline constexpr std::string_view kAArch64 = "AArch64", kAArch32 = "32-bit Arm", kX86 = "x86";

struct MultibootVersion {
    u32 magic;
    u32 searchedBytes, alignment;
    u32 summedWords;
};
inline constexpr MultibootVersion kMultiboot1{0x1bad'b002, 8192, 4, 3}, kMultiboot2{0xe852'50d6, 32768, 8, 4};

// The file given to -kernel, known by its first bytes. Throws InputError if it is no kernel at all.
class KernelFile {
public:
    enum class Format : u8 { Elf, LinuxImage, FlatMultiboot, RawCode };
    static constexpr std::size_t kHeadBytes = kMultiboot2.searchedBytes;
    static constexpr u64 kMostBytes = 256 << 20;  // When unpacked.

    KernelFile(emu::Media& media, const std::string& path);

    const emu::File& file() const { return file_; }
    Format format() const { return format_; }
    std::string_view architecture() const { return architecture_; }
    void requireArchitecture(std::string_view wanted) const;
    // Its offset. Throws InputError if the only header there is has a wrong checksum.
    std::optional<u64> findMultibootHeader(const MultibootVersion& version) const;

    // The start of the file, unpacked, and a little-endian number from it, with zeros past its end.
    std::span<const u8> head() const { return head_; }
    u64 headField(u64 offset, unsigned bytes) const;
    // What follows the head.
    emu::Unpacker& rest() { return unpacker_; }
    // Puts all of it at `start`, and returns its length. It is to occupy at least `memoryBytes`, and a header
    // has given it a length of at least `fileBytes`.
    u64 unpackTo(const LoadArea& area, u64 start, u64 memoryBytes, u64 fileBytes);

private:
    bool hasMagic(u64 offset, std::string_view magic) const;
    void identify();

    emu::File file_;
    emu::Unpacker unpacker_;
    std::vector<u8> head_;
    Format format_ = Format::LinuxImage;
    std::string_view architecture_;
};

}  // namespace glassbox::devices
