#include "frontend/cli/property_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <sstream>

#include "emu/host/file.h"

namespace glassbox::cli {

using emu::InputError, emu::quote;

namespace {

// Levenshtein's
std::size_t editDistance(std::string_view first, std::string_view second) {
    std::vector<std::size_t> row(second.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : first) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (letter == second[at - 1] ? 0 : 1);
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string> names) {
    const auto distance = [word](std::string_view name) { return editDistance(word, name); };
    const auto nearest = std::ranges::min_element(names, {}, distance);
    const bool isNear =
        nearest != names.end() && 2 * distance(*nearest) <= std::max(word.size(), nearest->size());
    return isNear ? fmt::format("; did you mean {}?", quote(*nearest)) : "";
}

std::vector<std::string> splitAtSpaces(std::string_view words) {
    std::istringstream stream{std::string(words)};
    return {std::istream_iterator<std::string>{stream}, {}};
}

std::string escapeCommas(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        escaped.append(letter == ',' ? 2 : 1, letter);
    }
    return escaped;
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
    if (!value || value == "true" || value == "yes" || value == "false" || value == "no") {
        return value ? std::optional{value == "true" || value == "yes"} : std::nullopt;
    }
    return Property{std::string(key), *value}.choose("on", "off");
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

}  // namespace glassbox::cli
