#pragma once

#include <span>
#include <string>
#include <vector>

#include "emu/host/media.h"

namespace glassbox::devices {

// A flattened device tree that is being edited. Failures are InputErrors.
class DeviceTree {
public:
    // Linux takes no more.
    static constexpr u64 kMaxBytes = 2 << 20;

    class Node {
    public:
        Node& bytes(const char* name, std::span<const u8> value);
        Node& flag(const char* name) { return bytes(name, {}); }
        Node& cells(const char* name, const std::vector<u32>& values);
        Node& strings(const char* name, std::initializer_list<std::string_view> values);
        Node& string(const char* name, std::string_view value) { return strings(name, {value}); }
        // The `reg` of a child of the root: an address and a size for each range.
        Node& ranges(std::initializer_list<std::pair<u64, u64>> values);
        Node& address(const char* name, u64 value);

    private:
        friend class DeviceTree;
        Node(DeviceTree& tree, int offset) : tree_(tree), offset_(offset) {}

        DeviceTree& tree_;
        int offset_;
    };

    DeviceTree();
    // Reads a .dtb file.
    DeviceTree(emu::Media& media, const std::string& path);

    // Makes the node if need be; its parent must exist. The result is good until another node is edited.
    Node node(const std::string& path);
    // Removes every node whose property has this string among its values.
    void removeNodesWith(const char* property, const char* value);
    std::vector<u8> finish() &&;

private:
    int check(int result) const;
    [[noreturn]] void fail(std::string_view cause) const;

    std::string label_ = "device tree";
    std::vector<u8> blob_ = std::vector<u8>(kMaxBytes);
};

}  // namespace glassbox::devices
