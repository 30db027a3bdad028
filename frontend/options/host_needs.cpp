#include "frontend/options/host_needs.h"

#include <fmt/format.h>

#include <filesystem>

#include "emu/host/fat/folder_name.h"
#include "emu/host/made_up_disk.h"
#include "emu/host/paths.h"
#include "emu/saved/saved_image.h"
#include "frontend/options/saved_options.h"

namespace glassbox::frontend {

namespace {

using devices::DeviceConfig, devices::DriveConfig;
using emu::NetworkSpec, emu::quote, emu::shellWord;
using Bus = DriveConfig::Bus;
using Needs = std::vector<HostNeed>;

constexpr std::string_view kVirtioIdPrefix = "#virtio";

// Keys tell apart drives that were given the same path, and those have the same image.
emu::SavedImage imageOf(const DriveConfig& drive, const emu::ArchiveReader& snapshot) {
    return {snapshot, drive.disk.path};
}

std::string driveFlagFor(const DriveConfig& drive, const std::string& path) {
    constexpr std::array<std::string_view, 4> kInterfaces{"ide", "floppy", "pflash", "virtio"};
    std::string place = fmt::format(
        "if={},index={}", kInterfaces[static_cast<unsigned>(drive.bus) % kInterfaces.size()], drive.index);
    if (drive.bus == Bus::Device && !drive.id.starts_with(kVirtioIdPrefix)) {
        place = "if=none,id=" + escapeCommas(drive.id);
    }
    if (drive.disk.format != emu::DiskSpec::Format::Unstated) {
        place += drive.disk.format == emu::DiskSpec::Format::Raw ? ",format=raw" : ",format=qcow2";
    }
    return "-drive " + shellWord(fmt::format("file={},{}", escapeCommas(path), place));
}

void addNeedsOf(const DriveConfig& drive, const emu::ArchiveReader& snapshot, Needs& needs) {
    const bool isWritten = !drive.disk.isReadOnly && !drive.disk.isSnapshot;
    if (emu::isMadeUp(drive.disk.path)) {  // The snapshot holds all that is on it.
        if (const auto folder = emu::fat::FolderName::parse(drive.disk.path); folder && isWritten) {
            needs.push_back({fmt::format("the folder {} for writing", quote(folder->path)),
                             driveFlagFor(drive, drive.disk.path)});
        }
        return;
    }
    const emu::SavedImage image = imageOf(drive, snapshot);
    const emu::SavedImage::Place place = image.locate();
    const bool mustBeNamed = place.exists && !place.isBesideSnapshot && (isWritten || !image.hasCopy());
    needs.push_back(
        {fmt::format("the {} {}{}", drive.role(), quote(place.path), isWritten ? " for writing" : ""),
         mustBeNamed ? driveFlagFor(drive, place.path) : ""});
    if (const std::optional<emu::SavedImage::Place> base = image.locateBase()) {
        needs.push_back({"the backing file " + quote(base->path),
                         base->exists && !base->isBesideSnapshot ? emu::flagToAllowBacking(base->path) : ""});
    }
}

const emu::FolderSpec& folderOf(const DeviceConfig& share) { return share.get<emu::FolderSpec>("fsdev"); }
const std::string& tagOf(const DeviceConfig& share) { return share.get<std::string>("mount_tag"); }

HostNeed needOf(const DeviceConfig& share) {
    constexpr std::array<std::string_view, 3> kModels{"none", "passthrough", "mapped-xattr"};
    const emu::FolderSpec& folder = folderOf(share);
    const std::string properties = fmt::format(
        "local,path={},mount_tag={},security_model={}{}", escapeCommas(folder.path),
        escapeCommas(tagOf(share)), kModels[static_cast<unsigned>(folder.security) % kModels.size()],
        folder.isReadOnly ? ",readonly=on" : "");
    return {fmt::format("the folder {}{}", quote(folder.path), folder.isReadOnly ? "" : " for writing"),
            "-virtfs " + shellWord(properties)};
}

HostNeed needOfSemihosting(const emu::FolderSpec& folder) {
    const std::string properties =
        fmt::format("path={}{}", escapeCommas(folder.path), folder.isReadOnly ? "" : ",writable=on");
    return {fmt::format("the folder {}{}", quote(folder.path), folder.isReadOnly ? "" : " for writing"),
            "--semihosting-folder " + shellWord(properties)};
}

// The card that nobody asked for is simply cut off.
std::optional<HostNeed> needOf(const NetworkSpec& spec, const std::string& id) {
    if (id == NetworkList::kDefaultId || !spec.opensAnything()) {
        return std::nullopt;
    }
    std::vector<std::string> parts;
    for (const NetworkSpec::Forward& rule : spec.forwards) {
        parts.push_back(fmt::format("the host's port {}", rule.hostPort));
    }
    for (const NetworkSpec::Service& rule : spec.services) {
        parts.push_back("the guestfwd target " + quote(rule.target));
    }
    if (!spec.tftpFolder.empty()) {
        parts.push_back("the TFTP folder " + quote(spec.tftpFolder));
    }
    const std::string what =
        parts.empty() ? "a network" : fmt::format("a network with {}", fmt::join(parts, ", "));
    return HostNeed{what, flagFor(spec, id)};
}

bool isSamePlace(const DriveConfig& one, const DriveConfig& other) {
    return one.bus == other.bus && (one.bus == Bus::Device ? one.id == other.id : one.index == other.index);
}

// The flag says where the image is and how it is used. What kind of drive it is in stays as it was.
void lendImage(const DriveConfig& named, DriveConfig& drive, const emu::ArchiveReader& source) {
    emu::DiskSpec& disk = drive.disk;
    if (named.disk.path.empty() != disk.path.empty() || (named.isCdrom && !drive.isCdrom)) {
        refuseOtherMachine(source, "drives");
    }
    if (std::error_code error; !disk.path.empty() && !emu::isMadeUp(named.disk.path) &&
                               !std::filesystem::exists(named.disk.path, error) &&
                               source.find(kSnapshotRecord) != nullptr) {
        emu::refuseDisk(drive.role(), named.disk, "there is no such file");
    }
    disk.location = named.disk.path;
    disk.format = named.disk.format != emu::DiskSpec::Format::Unstated || named.disk.path != disk.path
                      ? named.disk.format
                      : disk.format;
    disk.isReadOnly |= named.disk.isReadOnly;
    disk.isSnapshot |= named.disk.isSnapshot;
    disk.cache = named.disk.cache;
    disk.isLocked = named.disk.isLocked;
}

void lendImages(RunRequest& given, RunOptions& saved, Needs& needs) {
    const emu::ArchiveReader& source = *given.source;
    std::vector<DriveConfig>& named = given.config.drives;
    for (DriveConfig& drive : saved.config.drives) {
        drive.disk.isSnapshot |= given.usesSnapshots;
        const auto found = std::ranges::find_if(named, [&](const DriveConfig& each) {
            return isSamePlace(each, drive) || (!each.id.empty() && each.id == drive.id);
        });
        if (found != named.end()) {
            lendImage(*found, drive, source);
            named.erase(found);
        } else if (!given.isReplay() && emu::isMadeUp(drive.disk.path)) {
            addNeedsOf(drive, source, needs);
        } else if (!given.isReplay() && !drive.disk.path.empty()) {
            Needs own;
            addNeedsOf(drive, source, own);
            const emu::SavedImage::Place place = imageOf(drive, source).locate();
            drive.disk.location = place.isBesideSnapshot || !place.exists ? place.path : "";
            drive.disk.backingRules.snapshotFolder = emu::folderOf(source.path());
            needs.push_back(own.front());  // Backing files are judged as they are opened.
        }
    }
    if (!named.empty()) {
        refuseOtherMachine(source, "drives");
    }
}

void lendFolders(RunRequest& given, RunOptions& saved, Needs& needs) {
    std::vector<DeviceConfig>& named = given.config.devices;
    for (DeviceConfig& share : saved.config.devices) {
        if (!share.is(devices::kVirtioShare)) {
            continue;
        }
        const auto found = std::ranges::find_if(named, [&](const DeviceConfig& each) {
            return each.is(devices::kVirtioShare) && tagOf(each) == tagOf(share);
        });
        emu::FolderSpec folder = folderOf(share);
        if (found == named.end()) {
            needs.push_back(needOf(share));
            folder.path.clear();  // For a replay that goes on under a debugger.
        } else if (folderOf(*found).security != folder.security) {
            refuseOtherMachine(*given.source, "security_model");
        } else {
            folder.path = folderOf(*found).path;
            folder.isReadOnly |= folderOf(*found).isReadOnly;
            named.erase(found);
        }
        share.set("fsdev", folder);
    }
}

// What the guest may do there is for the flag alone to say.
void lendSemihostingFolder(const RunRequest& given, RunOptions& saved, Needs& needs) {
    std::optional<emu::FolderSpec>& folder = saved.config.semihostingFolder;
    if (folder && !given.config.semihostingFolder) {
        needs.push_back(needOfSemihosting(*folder));
        folder->path.clear();
    } else if (folder) {
        folder = given.config.semihostingFolder;
    }
}

// A network is named by its id, or else in its turn.
void lendNetworks(RunRequest& given, RunOptions& saved, Needs& needs) {
    std::vector<bool> isNamed(saved.networks.size());
    const auto& ids = saved.config.networks;
    for (std::size_t number = 0; number < given.networks.size(); ++number) {
        std::size_t index =
            std::ranges::find(ids, given.config.networks[number].id, &devices::NetworkConfig::id) -
            ids.begin();
        if (index == ids.size() || isNamed[index]) {
            index = std::ranges::find(isNamed, false) - isNamed.begin();
        }
        if (index == ids.size()) {
            refuseOtherMachine(*given.source, "networks");
        }
        saved.networks[index] = given.networks[number];
        isNamed[index] = true;
    }
    const bool wantsNone = given.networkList.isMentioned() && given.networks.empty();
    for (std::size_t index = 0; index < ids.size(); ++index) {
        NetworkSpec& spec = saved.networks[index];
        if (isNamed[index] || !spec.opensAnything()) {
            continue;
        }
        if (const std::optional<HostNeed> need = needOf(spec, ids[index].id); need && !wantsNone) {
            needs.push_back(*need);
        }
        spec.forwards.clear();
        spec.services.clear();
        spec.wire.reset();
        spec.tftpFolder.clear();
        spec.isRestricted = wantsNone;
        spec.fence = wantsNone ? NetworkSpec::Fence::None : NetworkSpec::Fence::Everything;
    }
    given.config.networks.clear();
}

}  // namespace

Needs hostNeedsOf(const RunOptions& saved, const emu::ArchiveReader& snapshot) {
    Needs needs;
    for (const DriveConfig& drive : saved.config.drives) {
        if (!drive.disk.path.empty()) {
            addNeedsOf(drive, snapshot, needs);
        }
    }
    for (const DeviceConfig& device : saved.config.devices) {
        if (device.is(devices::kVirtioShare)) {
            needs.push_back(needOf(device));
        }
    }
    if (saved.config.semihostingFolder) {
        needs.push_back(needOfSemihosting(*saved.config.semihostingFolder));
    }
    for (std::size_t index = 0; index < saved.networks.size(); ++index) {
        if (const std::optional<HostNeed> need =
                needOf(saved.networks[index], saved.config.networks[index].id)) {
            needs.push_back(*need);
        }
    }
    return needs;
}

void lendHost(RunRequest& given, RunOptions& saved) {
    Needs needs;
    lendImages(given, saved, needs);
    lendFolders(given, saved, needs);
    lendSemihostingFolder(given, saved, needs);
    lendNetworks(given, saved, needs);
    std::vector<std::string> things, flags;
    for (const HostNeed& need : needs) {
        if (!need.flag.empty()) {
            things.push_back(need.what);
            flags.push_back(need.flag);
        }
    }
    if (!flags.empty() && !given.isReplay()) {
        given.source->fail(fmt::format("it would open {}; to allow that, add {}", fmt::join(things, " and "),
                                       fmt::join(flags, " ")));
    }
}

}  // namespace glassbox::frontend
