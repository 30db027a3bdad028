#include "frontend/options/block_nodes.h"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "emu/base/input_error.h"
#include "emu/host/fat/folder_name.h"
#include "emu/host/made_up_disk.h"
#include "emu/host/paths.h"

namespace glassbox::frontend {

namespace {

using emu::DiskSpec, emu::InputError, emu::quote;

constexpr std::string_view kCommonKeys =
    "driver node-name read-only auto-read-only force-share cache.direct cache.no-flush discard detect-zeroes";
constexpr unsigned kDeepestNesting = 8;

void append(std::string& properties, const std::string& key, const std::string& value) {
    properties +=
        fmt::format("{}{}={}", properties.empty() ? "" : ",", escapeCommas(key), escapeCommas(value));
}

void flatten(const nlohmann::json& object, const std::string& prefix, std::string& properties) {
    if (std::ranges::count(prefix, '.') > kDeepestNesting) {
        throw InputError("its objects are nested too deeply");
    }
    for (const auto& [key, value] : object.items()) {
        if (value.is_structured()) {
            flatten(value, prefix + key + ".", properties);
        } else {
            append(properties, prefix + key,
                   value.is_string() ? value.get<std::string>()
                   : value.is_null() ? ""
                                     : value.dump());
        }
    }
}

// A node's own properties, and those of the nodes that it describes in place.
struct Node {
    PropertyList list;
    std::string file, backing;
    const NodeFinder& findNode;

    static Node parse(std::string_view properties, const NodeFinder& findNode) {
        std::string own, file, backing;
        for (const Property& item : parseProperties(properties, "")) {
            if (std::ranges::count(item.key, '.') > kDeepestNesting) {
                throw InputError("its nodes are nested too deeply");
            }
            const std::string rest = item.key.substr(item.key.find('.') + 1);
            if (item.key.starts_with("file.")) {
                append(file, rest, item.value);
            } else if (item.key.starts_with("backing.")) {
                append(backing, rest, item.value);
            } else {
                own += (own.empty() ? "" : ",") + escapeCommas(item.text());
            }
        }
        return {PropertyList{own, "driver"}, file, backing, findNode};
    }

    DiskSpec child(std::string_view key, const std::string& inPlace) const {
        if (!inPlace.empty() && list.text(key)) {
            throw InputError(fmt::format("{0}= cannot go with {0}.KEY=", key));
        }
        return inPlace.empty() ? findNode(list.required(key)) : parseBlockNode(inPlace, findNode);
    }
};

DiskSpec parseFile(const Node& node) {
    std::string path = node.list.required("filename");
    path.insert(0, emu::isMadeUp(path) ? "./" : "");
    const bool fallsBack = node.list.isOn("auto-read-only") == true && access(path.c_str(), W_OK) != 0;
    return {.path = path,
            .format = DiskSpec::Format::Raw,
            .isReadOnly = fallsBack,
            .isLocked = node.list.choice("locking", "off on auto") != 0U};
}

DiskSpec parseRaw(const Node& node) { return node.child("file", node.file); }

// An image always has the backing file that its header names, so backing= can only confirm that.
void checkBacking(const Node& node, const DiskSpec& image) {
    const emu::ImageChain chain = emu::findChain("disk image", image);
    const std::string named = chain.links.size() > 1 ? chain.links[1].path : chain.forbidden;
    const bool wantsNone = node.backing.empty() && node.list.text("backing") == "";
    if (wantsNone ? !named.empty() : !emu::isSameFile(named, node.child("backing", node.backing).path)) {
        throw InputError("a backing file other than the one that the image names is not supported");
    }
}

DiskSpec parseQcow2(const Node& node) {
    DiskSpec disk = node.child("file", node.file);
    if (disk.format != DiskSpec::Format::Raw || emu::isMadeUp(disk.path)) {
        throw InputError("a qcow2 node must lie on a file");
    }
    disk.format = DiskSpec::Format::Qcow2;
    if (!node.backing.empty() || node.list.text("backing")) {
        checkBacking(node, disk);
    }
    return disk;
}

DiskSpec parseFolder(const Node& node) {
    node.list.choice("fat-type", "0 12 16 32");
    const emu::fat::FolderName name{node.list.required("dir"), node.list.number("fat-type").value_or(0),
                                    node.list.isOn("floppy") == true, node.list.isOn("rw") == true};
    return {.path = name.text(), .format = DiskSpec::Format::Raw};
}

DiskSpec parseNull(const Node& node) {
    const std::optional<std::string> size = node.list.text("size");
    const bool hasUnit = size && !size->empty() && std::isalpha(static_cast<u8>(size->back())) != 0;
    const std::string bytes = size ? std::to_string(hasUnit ? parseSize(*size) : parseCount(*size)) : "";
    return {.path = std::string(emu::kNullDiskPath) + bytes, .format = DiskSpec::Format::Raw};
}

struct Driver {
    std::string_view name;
    std::string_view keys;  // Those that its function does not read are hints to the host.
    DiskSpec (*parse)(const Node& node);
};
constexpr std::string_view kFileKeys = "filename locking aio aio-max-batch drop-cache";
constexpr std::array kDrivers{
    Driver{"file", kFileKeys, parseFile},
    Driver{"host_device", kFileKeys, parseFile},
    Driver{"host_cdrom", kFileKeys, parseFile},
    Driver{"raw", "file", parseRaw},
    Driver{"qcow2",
           "file backing lazy-refcounts cache-size l2-cache-size l2-cache-entry-size refcount-cache-size "
           "cache-clean-interval overlap-check pass-discard-request pass-discard-snapshot pass-discard-other "
           "discard-no-unref",
           parseQcow2},
    Driver{"vvfat", "dir fat-type floppy rw", parseFolder},
    Driver{"null-co", "size read-zeroes", parseNull},
    Driver{"null-aio", "size read-zeroes", parseNull},
};

// As in QEMU, a node that has only a file's name is that file.
const Driver& driverOf(const Node& node) {
    const std::string name =
        node.list.text("filename") ? node.list.text("driver").value_or("file") : node.list.required("driver");
    const auto* driver = std::ranges::find(kDrivers, name, &Driver::name);
    if (driver == kDrivers.end()) {
        throw InputError(fmt::format(
            "the driver {} is not supported; there are file, raw, qcow2, vvfat and null-co", quote(name)));
    }
    if ((!node.file.empty() && driver->parse != parseRaw && driver->parse != parseQcow2) ||
        (!node.backing.empty() && driver->parse != parseQcow2)) {
        throw InputError(fmt::format("the driver {} takes no such node beneath it", name));
    }
    return *driver;
}

}  // namespace

std::string flattenJson(std::string_view text) {
    if (!text.starts_with('{')) {
        return std::string(text);
    }
    std::string properties;
    try {
        flatten(nlohmann::json::parse(text), "", properties);
    } catch (const nlohmann::json::parse_error& error) {
        throw InputError(fmt::format("it is not valid JSON at byte {}", error.byte));
    } catch (const nlohmann::json::exception&) {
        throw InputError("it is not valid JSON");
    }
    return properties;
}

void parseImageOptions(const PropertyList& list, DiskSpec& disk) {
    disk.isReadOnly |= list.isOn("readonly").value_or(list.isOn("read-only").value_or(false));
    disk.isLocked &= list.isOn("force-share") != true;
    if (list.isOn("cache.no-flush") == true) {
        disk.cache = DiskSpec::Cache::Unsafe;
    }
    if (const std::optional<unsigned> mode = list.choice("discard", "ignore off unmap on")) {
        disk.takesDiscards = *mode >= 2;
    }
    // These are hints to the host.
    list.isOn("cache.direct");
    list.choice("aio", "threads native io_uring");
    list.choice("detect-zeroes", "off on unmap");
}

DiskSpec parseBlockNode(std::string_view properties, const NodeFinder& findNode) {
    const Node node = Node::parse(properties, findNode);
    const Driver& driver = driverOf(node);
    node.list.allowOnly(fmt::format("{} {}", kCommonKeys, driver.keys));
    DiskSpec disk = driver.parse(node);
    parseImageOptions(node.list, disk);
    return disk;
}

}  // namespace glassbox::frontend
