#include "emu/host/format_probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "emu/host/qcow2/format.h"

namespace glassbox::emu {

namespace {

using Format = DiskSpec::Format;
using namespace std::string_view_literals;

// qemu-img judges a file by this much of it, filled out with zeros.
using Start = std::array<u8, 512>;

struct Signature {
    std::string_view format, magic;
    std::size_t offset = 0;
};

// All that qemu-img looks for, but for the versions, so that a damaged image is not taken for raw. LUKS keeps
// its version, because a guest's own LUKS2 volume is a raw disk to qemu-img too.
constexpr std::array kSignatures{
    Signature{"qcow", "QFI\xfb\0\0\0\1"sv},
    Signature{"qcow2", qcow2::kMagic},
    Signature{"qed", "QED\0"sv},
    Signature{"vmdk", "KDMV"},
    Signature{"vmdk", "COWD"},
    Signature{"vmdk", "# Disk DescriptorFile"},
    Signature{"vhdx", "vhdxfile"},
    Signature{"vpc", "conectix"},
    Signature{"parallels", "WithoutFreeSpace"},
    Signature{"parallels", "WithouFreSpacExt"},
    Signature{"bochs", "Bochs Virtual HD Image\0"sv},
    Signature{"cloop", "#!/bin/sh\n#V2.0 Format\n"},
    Signature{"luks", "LUKS\xba\xbe\0\1"sv},
    Signature{"vdi", "\x7f\x10\xda\xbe", 0x40},
};

// The first line that is neither a comment nor blank gives the version.
bool isVmdkDescriptor(std::string_view text) {
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
         text.remove_prefix(end + 1)) {
        const std::string_view line = text.substr(0, end);
        if (!line.starts_with('#') && line.find_first_not_of(" \r") != std::string_view::npos) {
            return line.starts_with("version=");
        }
    }
    return false;
}

// As qemu-img names it.
std::string_view formatOf(const Start& start) {
    const std::string_view text{reinterpret_cast<const char*>(start.data()), start.size()};
    for (const Signature& row : kSignatures) {
        if (text.substr(row.offset).starts_with(row.magic)) {
            return row.format;
        }
    }
    return isVmdkDescriptor(text) ? "vmdk" : "raw";
}

[[noreturn]] void refuse(const File& file, const std::string& path, std::string_view format) {
    if (format == "luks") {
        file.fail("a luks image; for the guest to unlock it, give it with -drive file=...,format=raw");
    }
    file.fail(
        fmt::format("a {0} image, and only raw and qcow2 are supported; convert it with "
                    "qemu-img convert -f {0} -O qcow2 {1} new.qcow2, or if it is raw, give it with "
                    "-drive file=...,format=raw",
                    format, quote(path)));
}

// Raw only by the look of it. A guest that could write a header would name any file of the host as its
// backing.
class GuessedRawDisk final : public RawDisk {
public:
    using RawDisk::RawDisk;

    bool write(u64 offset, std::span<const u8> bytes) override {
        if (Start start{}; offset < start.size()) {
            if (!read(0, start)) {
                return false;
            }
            std::copy_n(bytes.begin(), std::min(bytes.size(), start.size() - offset), start.begin() + offset);
            if (formatOf(start) != "raw") {
                return false;
            }
        }
        return RawDisk::write(offset, bytes);
    }
    // Zeros can complete a header too.
    bool zero(u64 offset, u64 bytes, Room room) override {
        const u64 head = std::min(bytes, sizeof(Start) - std::min(offset, sizeof(Start)));
        const Start zeros{};
        return (head == 0 || write(offset, std::span{zeros}.first(head))) &&
               RawDisk::zero(offset, bytes, room);
    }
};

}  // namespace

Format guessFormat(std::string_view role, const DiskSpec& spec) {
    RawDisk disk{role, {.path = spec.path, .isReadOnly = true, .isLocked = false}};
    Start start{};
    if (!disk.read(0, start)) {
        disk.file().fail("unreadable");
    }
    std::string_view format = formatOf(start);
    if (format == "raw" && spec.path.ends_with(".dmg")) {  // Its header is at its end.
        format = "dmg";
    }
    if (format != "raw" && format != "qcow2") {
        refuse(disk.file(), spec.path, format);
    }
    return format == "raw" ? Format::Raw : Format::Qcow2;
}

std::unique_ptr<Disk> openGuessedRaw(std::string_view role, const DiskSpec& spec) {
    return std::make_unique<GuessedRawDisk>(role, spec);
}

}  // namespace glassbox::emu
