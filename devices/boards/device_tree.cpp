#include "devices/boards/device_tree.h"

#include <fmt/core.h>

#include "emu/host/file.h"

extern "C" {
#include <libfdt.h>
}

namespace glassbox::devices {

DeviceTree::DeviceTree() { check(fdt_create_empty_tree(blob_.data(), kMaxBytes)); }

DeviceTree::DeviceTree(emu::Media& media, const std::string& path) : label_("dtb " + emu::quote(path)) {
    const emu::File file = media.openFile("dtb", path);
    const u64 size = file.size();
    if (size > kMaxBytes) {
        fail(fmt::format("larger than the limit of {} MiB", kMaxBytes >> 20));
    }
    file.readAt(0, {blob_.data(), size});
    if (fdt_magic(blob_.data()) != FDT_MAGIC) {
        fail("not a flattened device tree");
    }
    if (size < sizeof(fdt_header) || size < fdt_totalsize(blob_.data())) {
        fail("truncated");
    }
    check(fdt_check_full(blob_.data(), size));
    check(fdt_open_into(blob_.data(), blob_.data(), kMaxBytes));
}

void DeviceTree::fail(std::string_view cause) const {
    throw emu::InputError(fmt::format("{}: {}", label_, cause));
}

int DeviceTree::check(int result) const {
    if (result < 0) {
        fail(fmt::format("{} ({})", result == -FDT_ERR_NOSPACE ? "too large" : "malformed",
                         fdt_strerror(result)));
    }
    return result;
}

DeviceTree::Node DeviceTree::node(const std::string& path) {
    const int existing = fdt_path_offset(blob_.data(), path.c_str());
    if (existing != -FDT_ERR_NOTFOUND) {
        return {*this, check(existing)};
    }
    const std::size_t nameStart = path.rfind('/') + 1;
    const int parent = check(fdt_path_offset_namelen(blob_.data(), path.c_str(), nameStart));
    return {*this, check(fdt_add_subnode(blob_.data(), parent, &path[nameStart]))};
}

void DeviceTree::removeNodesWith(const char* property, const char* value) {
    for (int previous = 0, offset = 0; (offset = fdt_next_node(blob_.data(), previous, nullptr)) >= 0;) {
        if (fdt_stringlist_search(blob_.data(), offset, property, value) >= 0) {
            check(fdt_del_node(blob_.data(), offset));
        } else {
            previous = offset;
        }
    }
}

std::vector<u8> DeviceTree::finish() && {
    check(fdt_pack(blob_.data()));
    blob_.resize(fdt_totalsize(blob_.data()));
    return std::move(blob_);
}

DeviceTree::Node& DeviceTree::Node::bytes(const char* name, std::span<const u8> value) {
    tree_.check(fdt_setprop(tree_.blob_.data(), offset_, name, value.data(), value.size()));
    return *this;
}

DeviceTree::Node& DeviceTree::Node::cells(const char* name, const std::vector<u32>& values) {
    flag(name);
    for (const u32 value : values) {
        tree_.check(fdt_appendprop_u32(tree_.blob_.data(), offset_, name, value));
    }
    return *this;
}

DeviceTree::Node& DeviceTree::Node::strings(const char* name,
                                            std::initializer_list<std::string_view> values) {
    std::vector<u8> list;
    for (const std::string_view value : values) {
        list.insert(list.end(), value.begin(), value.end());
        list.push_back(0);
    }
    return bytes(name, list);
}

DeviceTree::Node& DeviceTree::Node::ranges(std::initializer_list<std::pair<u64, u64>> values) {
    flag("reg");
    for (const auto& [base, size] : values) {
        if (fdt_appendprop_addrrange(tree_.blob_.data(), 0, offset_, "reg", base, size) != 0) {
            tree_.fail(fmt::format("its #address-cells and #size-cells cannot hold {:#x} bytes at {:#x}",
                                   size, base));
        }
    }
    return *this;
}

DeviceTree::Node& DeviceTree::Node::address(const char* name, u64 value) {
    tree_.check(fdt_setprop_u64(tree_.blob_.data(), offset_, name, value));
    return *this;
}

}  // namespace glassbox::devices
