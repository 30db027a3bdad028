#include "emu/time/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emu/host/file.h"

namespace glassbox::emu {

namespace {

using Length = u32;

class PathVisitor : public StateVisitor {
public:
    void enter(std::string_view group) final {
        starts_.push_back(path_.size());
        path_.append(group).push_back('/');
    }
    void leave() final {
        path_.resize(starts_.back());
        starts_.pop_back();
    }

protected:
    std::string pathOf(std::string_view name) const { return std::string(path_).append(name); }

private:
    std::string path_;
    std::vector<std::size_t> starts_;
};

class Writer final : public PathVisitor {
public:
    void bytes(std::string_view name, std::span<u8> field) override {
        const std::string path = pathOf(name);
        append(path.data(), path.size());
        append(field.data(), field.size());
    }

    std::vector<u8> encoded;

private:
    void append(const void* data, Length length) {
        const auto* prefix = reinterpret_cast<const u8*>(&length);
        encoded.insert(encoded.end(), prefix, prefix + sizeof length);
        encoded.insert(encoded.end(), static_cast<const u8*>(data), static_cast<const u8*>(data) + length);
    }
};

class Reader final : public PathVisitor {
public:
    Reader(std::span<const u8> encoded, IfAbsent ifAbsent)
        : totalBytes_(encoded.size()), ifAbsent_(ifAbsent) {
        unread_ = splitFields(encoded);
        std::ranges::reverse(unread_);
    }

    bool isLoading() const override { return true; }

    bool has(std::string_view name) const override {
        const std::string path = pathOf(name), group = path + '/';
        return std::ranges::any_of(
            unread_, [&](const Field& field) { return field.name == path || field.name.starts_with(group); });
    }

    void bytes(std::string_view name, std::span<u8> field) override {
        const std::string path = pathOf(name);
        const auto found = std::ranges::find(unread_.rbegin(), unread_.rend(), path, &Field::name);
        if (found == unread_.rend()) {
            if (ifAbsent_ == IfAbsent::Refuse) {
                throw InputError(fmt::format("the field {} is missing", quote(path)));
            }
            return;
        }
        if (found->value.size() != field.size()) {
            throw InputError(fmt::format("the field {} has {} bytes instead of {}", quote(path),
                                         found->value.size(), field.size()));
        }
        std::ranges::copy(found->value, field.begin());
        unread_.erase(std::next(found).base());
    }

    void length(u64& count) override {
        StateVisitor::length(count);
        if (count > totalBytes_) {
            throw InputError(fmt::format("the list {} is longer than its data", quote(pathOf(""))));
        }
    }

    void require(bool holds) override {
        if (!holds) {
            throw InputError(fmt::format("the state of {} is not possible", quote(pathOf(""))));
        }
    }

    void finish() const {
        if (!unread_.empty()) {
            throw InputError(fmt::format("the field {} is unknown; it may be from a newer Glassbox",
                                         quote(unread_.back().name)));
        }
    }

private:
    u64 totalBytes_;
    IfAbsent ifAbsent_;
    std::vector<Field> unread_;  // The first is at the back.
};

std::span<const u8> takeCounted(std::span<const u8>& rest) {
    Length length = 0;
    std::memcpy(&length, rest.data(), std::min(rest.size(), sizeof length));
    if (rest.size() < sizeof length + length) {
        throw InputError("a field is longer than its record");
    }
    const std::span taken = rest.subspan(sizeof length, length);
    rest = rest.subspan(sizeof length + length);
    return taken;
}

}  // namespace

std::vector<u8> encodeFields(const Visit& visit) {
    Writer writer;
    visit(writer);
    return std::move(writer.encoded);
}

std::vector<Field> splitFields(std::span<const u8> encoded) {
    std::vector<Field> fields;
    while (!encoded.empty()) {
        const std::span name = takeCounted(encoded);
        fields.push_back({{reinterpret_cast<const char*>(name.data()), name.size()}, takeCounted(encoded)});
    }
    return fields;
}

void decodeFields(std::span<const u8> encoded, const Visit& visit, IfAbsent ifAbsent) {
    Reader reader{encoded, ifAbsent};
    visit(reader);
    reader.finish();
}

}  // namespace glassbox::emu
