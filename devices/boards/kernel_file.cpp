#include "devices/boards/kernel_file.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "devices/boards/raw_code.h"
#include "devices/bytes.h"

namespace glassbox::devices {

namespace {

struct Signature {
    std::string_view architecture;
    u16 elfMachine;
    u16 imageMagicOffset;  // In the architecture's own format for Linux.
    std::string_view imageMagic;
};

constexpr std::array kSignatures{
    Signature{kAArch64, EM_AARCH64, 0x38, "ARM\x64"}, Signature{kAArch32, EM_ARM, 0x24, "\x18\x28\x6f\x01"},
    Signature{kX86, EM_X86_64, 0x202, "HdrS"},        Signature{kX86, EM_386, 0x202, "HdrS"},
    Signature{"RISC-V", EM_RISCV, 0x38, "RSC\x05"},
};

constexpr std::size_t kSmallestHeader = 64;

}  // namespace

void LoadArea::failToFit(const emu::File& file, u64 top) const {
    file.fail(fmt::format("does not fit in {:g} MiB of RAM; it needs -m {} or more",
                          static_cast<double>(size) / (1 << 20), ((top - base - 1) >> 20) + 1));
}

KernelFile::KernelFile(emu::Media& media, const std::string& path)
    : file_(media.openFile("kernel", path)), unpacker_(file_), head_(kHeadBytes) {
    if (file_.size() == 0) {
        file_.fail("empty file");
    }
    head_.resize(unpacker_.read(head_));
    identify();
}

u64 KernelFile::headField(u64 offset, unsigned bytes) const { return littleEndian(head_, offset, bytes); }

u64 KernelFile::unpackTo(const LoadArea& area, u64 start, u64 memoryBytes, u64 fileBytes) {
    const u64 leastBytes = std::max<u64>(memoryBytes, head_.size());
    if (!area.holds(start, leastBytes)) {
        area.failToFit(file_, start + leastBytes);
    }

    const std::span<u8> memory = area.at(start, std::min(area.end() - start, kMostBytes));
    std::ranges::copy(head_, memory.begin());
    const u64 length = head_.size() + unpacker_.read(memory.subspan(head_.size()));
    if (std::array<u8, 1> excess{}; unpacker_.read(excess) != 0) {
        file_.fail(length == kMostBytes
                       ? fmt::format("larger than the limit of {} MiB when unpacked", kMostBytes >> 20)
                       : "does not fit in RAM when unpacked; raise -m");
    }
    if (length < fileBytes) {
        file_.fail(fmt::format("truncated: {} bytes, where its header says at least {}", length, fileBytes));
    }
    return length;
}

void KernelFile::requireArchitecture(std::string_view wanted) const {
    if (architecture_ != wanted) {
        file_.fail(fmt::format("wrong architecture: built for {}, not {}", architecture_, wanted));
    }
}

std::optional<u64> KernelFile::findMultibootHeader(const MultibootVersion& version) const {
    std::optional<u64> broken;
    for (u64 offset = 0; offset < version.searchedBytes; offset += version.alignment) {
        if (headField(offset, 4) != version.magic) {
            continue;
        }
        u32 sum = 0;
        for (unsigned word = 0; word < version.summedWords; ++word) {
            sum += headField(offset + 4 * word, 4);
        }
        if (sum == 0) {
            return offset;
        }
        broken = broken.value_or(offset);
    }
    if (broken) {
        file_.fail(fmt::format("the Multiboot header at offset {:#x} has a wrong checksum", *broken));
    }
    return std::nullopt;
}

bool KernelFile::hasMagic(u64 offset, std::string_view magic) const {
    return offset + magic.size() <= head_.size() && std::equal(magic.begin(), magic.end(), &head_[offset]);
}

void KernelFile::identify() {
    const bool isElf = hasMagic(0, ELFMAG);
    const auto* found = std::ranges::find_if(kSignatures, [&](const Signature& signature) {
        return isElf ? headField(offsetof(Elf64_Ehdr, e_machine), 2) == signature.elfMachine
                     : hasMagic(signature.imageMagicOffset, signature.imageMagic);
    });
    const bool isKnown = isElf || found != kSignatures.end();
    if (!isKnown && (findMultibootHeader(kMultiboot1) || findMultibootHeader(kMultiboot2))) {
        format_ = Format::FlatMultiboot;
        architecture_ = kX86;
        return;
    }
    if (head_.size() < kSmallestHeader) {
        file_.fail(fmt::format("truncated, or not a kernel: only {} bytes", head_.size()));
    }
    if (!isKnown && hasMagic(4, "zimg")) {
        file_.fail("an EFI zboot image; give the Image inside it");
    }
    if (!isKnown && (startsWithA32Code(head_) || startsWithA64Code(head_))) {
        format_ = Format::RawCode;
        architecture_ = startsWithA32Code(head_) ? kAArch32 : kAArch64;
        return;
    }
    if (!isKnown) {
        file_.fail(
            "not a kernel: expected a Linux bzImage, zImage, Image or Image.gz, an ELF file, "
            "a Multiboot header or Arm code");
    }
    format_ = isElf ? Format::Elf : Format::LinuxImage;
    architecture_ = found == kSignatures.end() ? "another architecture" : found->architecture;
}

}  // namespace glassbox::devices
