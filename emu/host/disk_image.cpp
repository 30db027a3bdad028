#include "emu/host/disk_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "emu/host/qcow2/image.h"

namespace glassbox::emu {

namespace {

using Format = DiskSpec::Format;
using namespace std::string_view_literals;

constexpr std::size_t kLongestChain = 64;

// The formats that QEMU knows by a file's first bytes, and so would not take for raw.
struct Signature {
    std::string_view magic, name;
};
constexpr std::array kSignatures{Signature{qcow2::kMagic, "qcow2"}, Signature{"KDMV", "vmdk"},
                                 Signature{"vhdxfile", "vhdx"}, Signature{"conectix", "vpc"},
                                 Signature{"QED\0"sv, "qed"}};
using Start = std::array<u8, 8>;

const Signature* recognise(const Start& start) {
    const std::string_view text{reinterpret_cast<const char*>(start.data()), start.size()};
    const auto* found =
        std::ranges::find_if(kSignatures, [&](const Signature& row) { return text.starts_with(row.magic); });
    return found == kSignatures.end() ? nullptr : found;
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
            if (recognise(start) != nullptr) {
                return false;
            }
        }
        return RawDisk::write(offset, bytes);
    }
};

Format guessFormat(std::string_view role, const DiskSpec& spec) {
    RawDisk disk{role, {.path = spec.path, .isReadOnly = true, .isLocked = false}};
    Start start{};
    const Signature* signature = disk.read(0, start) ? recognise(start) : nullptr;
    if (signature != nullptr && signature->magic != qcow2::kMagic) {
        disk.file().fail(fmt::format("a {} image; only raw and qcow2 are supported", signature->name));
    }
    return signature != nullptr ? Format::Qcow2 : Format::Raw;
}

// `chain` has the paths of the images above this one.
std::unique_ptr<Disk> open(std::string_view role, const DiskSpec& spec, std::vector<std::string> chain) {
    if ((spec.format == Format::Unstated ? guessFormat(role, spec) : spec.format) == Format::Raw) {
        return spec.format == Format::Raw ? std::make_unique<RawDisk>(role, spec)
                                          : std::make_unique<GuessedRawDisk>(role, spec);
    }
    auto file = std::make_unique<RawDisk>(role, spec);
    const qcow2::Header header = qcow2::readHeader(*file);
    std::unique_ptr<Disk> backing;
    if (!header.backingName.empty()) {
        const std::string path = std::filesystem::path(spec.path).parent_path() / header.backingName;
        chain.push_back(spec.path);
        std::error_code ignored;
        if (std::ranges::any_of(chain, [&](const auto& above) {
                return std::filesystem::equivalent(above, path, ignored);
            })) {
            file->file().fail(fmt::format("its backing file {} closes a loop", quote(path)));
        }
        if (chain.size() == kLongestChain) {
            file->file().fail(fmt::format("a chain of more than {} images", kLongestChain));
        }
        const DiskSpec below{
            .path = path, .format = header.backingFormat, .isReadOnly = true, .isLocked = spec.isLocked};
        backing = open("backing file", below, std::move(chain));
    }
    return std::make_unique<qcow2::Image>(std::move(file), header, std::move(backing));
}

}  // namespace

std::unique_ptr<Disk> openDiskImage(std::string_view role, const DiskSpec& spec) {
    std::unique_ptr<Disk> disk = open(role, spec, {});
    if (disk->size() == 0) {
        throw InputError(fmt::format("{} {}: empty file", role, quote(spec.path)));
    }
    return disk;
}

}  // namespace glassbox::emu
