#include "frontend/base/property_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "emu/debug/text.h"
#include "emu/host/comma_list.h"
#include "emu/host/file.h"

namespace glassbox::frontend {

using emu::InputError, emu::quote;

std::vector<std::string> splitAtSpaces(std::string_view words) { return emu::split(words, " \t\r\n"); }

std::string escapeCommas(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        escaped.append(letter == ',' ? 2 : 1, letter);
    }
    return escaped;
}

bool Property::choose(std::string_view yes, std::string_view no) const {
    if (value != yes && value != no) {
        throw InputError(fmt::format("expected {0}={1} or {0}={2}", key, yes, no));
    }
    return value == yes;
}

bool Property::isOn() const {
    const bool saysYes = value == "yes" || value == "true" || value == "y";
    const bool saysNo = value == "no" || value == "false" || value == "n";
    return saysYes || (!saysNo && choose("on", "off"));
}

void Property::refuse() const {
    throw InputError(fmt::format("the property {} is not supported", quote(text())));
}

std::vector<Property> parseProperties(std::string_view text, std::string_view impliedKey) {
    std::vector<Property> properties;
    for (const std::string& item : emu::splitAtCommas(text)) {
        const std::size_t equals = item.find('=');
        properties.push_back(equals == std::string::npos
                                 ? Property{std::string(impliedKey), item}
                                 : Property{item.substr(0, equals), item.substr(equals + 1)});
    }
    return properties;
}

PropertyList::PropertyList(std::string_view text, std::string_view impliedKey)
    : items_(parseProperties(text, "")) {
    if (items_[0].key.empty()) {
        items_[0].key = impliedKey;
    }
    std::erase_if(items_, [](const Property& item) { return item.text().empty(); });
    for (Property& item : items_) {
        item = item.key.empty() ? Property{item.value, "on"} : item;
    }
}

void PropertyList::allowOnly(std::string_view keys) const {
    const std::vector<std::string> names = splitAtSpaces(keys);
    for (const Property& item : items_) {
        if (std::ranges::count(names, item.key) == 0) {
            throw InputError(fmt::format("the property {} is not supported{}", quote(item.text()),
                                         suggestion(item.key, names)));
        }
    }
}

std::optional<std::string> PropertyList::text(std::string_view key) const {
    const auto found = std::ranges::find(items_.rbegin(), items_.rend(), key, &Property::key);
    return found == items_.rend() ? std::nullopt : std::optional{found->value};
}

std::vector<std::string> PropertyList::all(std::string_view key) const {
    std::vector<std::string> values;
    for (const Property& item : items_) {
        if (item.key == key) {
            values.push_back(item.value);
        }
    }
    return values;
}

std::string PropertyList::required(std::string_view key) const {
    std::string value = text(key).value_or("");
    return value.empty() ? throw InputError(fmt::format("it needs {}=", key)) : value;
}

std::optional<bool> PropertyList::isOn(std::string_view key) const {
    const std::optional<std::string> value = text(key);
    return value ? std::optional{Property{std::string(key), *value}.isOn()} : std::nullopt;
}

std::optional<u32> PropertyList::number(std::string_view key) const {
    const std::optional<std::string> value = text(key);
    return value ? std::optional<u32>{std::min<u64>(parseCount(*value), UINT32_MAX)} : std::nullopt;
}

std::optional<unsigned> PropertyList::choice(std::string_view key, std::string_view words) const {
    const std::optional<std::string> value = text(key);
    if (!value) {
        return std::nullopt;
    }
    const std::vector<std::string> names = splitAtSpaces(words);
    const auto found = std::ranges::find(names, *value);
    if (found == names.end()) {
        throw InputError(fmt::format("{} is not supported; expected {}={}",
                                     quote(fmt::format("{}={}", key, *value)), key,
                                     fmt::join(names, fmt::format(" or {}=", key))));
    }
    return found - names.begin();
}

}  // namespace glassbox::frontend
