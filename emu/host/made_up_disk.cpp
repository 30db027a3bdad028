#include "emu/host/made_up_disk.h"

#include <algorithm>
#include <charconv>

#include "emu/host/fat/folder_disk.h"
#include "emu/host/media.h"

namespace glassbox::emu {

namespace {

class NullDisk final : public Disk {
public:
    NullDisk(u64 size, bool isReadOnly) : size_(size), isReadOnly_(isReadOnly) {}

    u64 size() const override { return size_; }
    bool isReadOnly() const override { return isReadOnly_; }
    bool read(u64, std::span<u8> into) override {
        std::ranges::fill(into, 0);
        return true;
    }
    bool write(u64, std::span<const u8>) override { return !isReadOnly_; }
    bool flush() override { return true; }
    u64 nextData(u64) override { return size_; }

private:
    u64 size_;
    bool isReadOnly_;
};

u64 nullDiskSize(std::string_view digits) {
    constexpr u64 kMostBytes = u64{1} << 44;
    u64 size = 1 << 30;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, size).ptr != end || size == 0 || size > kMostBytes) {
        throw InputError("its size must be from 1 byte to 16 TiB");
    }
    return size;
}

}  // namespace

bool isMadeUp(std::string_view path) {
    return path.starts_with(kNullDiskPath) || fat::FolderName::parse(path);
}

OpenImage openMadeUp(std::string_view role, const DiskSpec& spec, const Notify& notify, Disk* saved) {
    const bool isReadOnly = spec.isReadOnly || spec.isSnapshot;
    try {
        if (spec.format == DiskSpec::Format::Qcow2) {
            throw InputError("its format is raw");
        }
        if (std::optional<fat::FolderName> name = fat::FolderName::parse(spec.path)) {
            name->isWritable &= !isReadOnly;
            return {{spec}, fat::FolderDisk::open(*name, notify, saved)};
        }
        const u64 size = nullDiskSize(std::string_view{spec.path}.substr(kNullDiskPath.size()));
        return {{spec}, std::make_shared<NullDisk>(size, isReadOnly)};
    } catch (const InputError& cause) {
        refuseDisk(role, spec, cause.what());
    }
}

}  // namespace glassbox::emu
