#include "emu/host/side_image.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "emu/host/paths.h"
#include "emu/host/qcow2/create.h"
#include "emu/host/qcow2/image.h"
#include "emu/io/disk_filter.h"

namespace glassbox::emu {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRole = "new image";

// Files in one folder can then be moved together.
std::string nameFrom(const std::string& image, const std::string& backing) {
    const fs::path whole = resolvedPath(backing);
    return whole.parent_path() == folderOf(image) ? "." / whole.filename() : whole;
}

}  // namespace

OpenImage openImage(std::string_view role, const DiskSpec& spec) {
    std::shared_ptr<Disk> disk = openDiskImage(role, spec);
    return {requireChain(role, spec), std::move(disk)};
}

OpenImage openBackingOf(const std::vector<DiskSpec>& chain) {
    if (chain.size() < 2) {
        return {};
    }
    const std::vector<DiskSpec> rest(chain.begin() + 1, chain.end());
    return {rest, openChain(kBackingRole, rest)};
}

std::string sideImagePath(const std::string& stem, unsigned number) {
    return fmt::format("{}-{}.qcow2", stem, number);
}

OpenImage makeSideImage(const std::string& stem, u64 size, const OpenImage& backing) {
    const bool hasAccess = access(folderOf(stem).c_str(), W_OK) == 0;
    const std::string usedStem = hasAccess ? stem : fs::path(stem).filename().string();
    DiskSpec spec{.format = DiskSpec::Format::Qcow2};
    int descriptor = -1;
    for (unsigned number = 1; number == 1 || (descriptor < 0 && errno == EEXIST); ++number) {
        spec.path = sideImagePath(usedStem, number);
        descriptor = open(spec.path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    }
    const File created{kRole, spec.path, descriptor};
    try {
        qcow2::create(created, size, backing.disk ? nameFrom(spec.path, backing.path()) : "",
                      backing.disk && backing.chain.front().format == DiskSpec::Format::Qcow2);
        if (fdatasync(created.descriptor()) != 0) {
            created.fail(std::strerror(errno));
        }
        syncFolderOf(spec.path);
        auto file = std::make_unique<RawDisk>(kRole, spec);
        const qcow2::Header header = qcow2::readHeader(*file);
        auto beneath = backing.disk ? std::make_unique<DiskFilter>(backing.disk) : nullptr;
        std::vector<DiskSpec> chain = backing.chain;
        chain.insert(chain.begin(), spec);
        return {chain, std::make_shared<qcow2::Image>(std::move(file), header, std::move(beneath))};
    } catch (const InputError&) {
        unlink(spec.path.c_str());
        throw;
    }
}

}  // namespace glassbox::emu
