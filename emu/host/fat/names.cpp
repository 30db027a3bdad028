#include "emu/host/fat/names.h"

#include <algorithm>
#include <array>
#include <functional>
#include <locale>
#include <utility>

#include "emu/host/fat/layout.h"

namespace glassbox::emu::fat {

namespace {

constexpr unsigned kStemBytes = 8, kExtensionBytes = 3, kMostUnits = 255;
constexpr u8 kLastPart = 0x40, kLowerStem = 0x08, kLowerExtension = 0x10;
constexpr unsigned kChecksumField = 13;
constexpr std::array<u8, 13> kUnitOffsets{1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30};

// The upper half of code page 437, in which short names are taken to be.
constexpr std::u16string_view kOemLetters =
    u"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
    u"└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";
static_assert(kOemLetters.size() == 128);

using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;

// Both give nothing for text that is malformed.
std::u16string toUtf16(const std::string& text) {
    std::u16string units(text.size(), 0);
    std::mbstate_t state{};
    const auto* from = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* const end = from + text.size();
    char16_t* to = nullptr;
    std::use_facet<Converter>(std::locale::classic())
        .in(state, from, end, from, units.data(), units.data() + units.size(), to);
    return units.substr(0, from == end ? to - units.data() : 0);
}

std::string toUtf8(const std::u16string& units) {
    std::u8string text(3 * units.size(), 0);
    std::mbstate_t state{};
    const char16_t *from = units.data(), *const end = from + units.size();
    char8_t* to = nullptr;
    std::use_facet<Converter>(std::locale::classic())
        .out(state, from, end, from, text.data(), text.data() + text.size(), to);
    return {text.data(), from == end ? to : text.data()};
}

bool isShortLetter(char letter) {
    return (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           std::string_view{"$%'-_@~`!(){}^#&"}.find(letter) != std::string_view::npos;
}

// The stem and the extension, in capitals.
std::pair<std::string, std::string> partsOf(const std::string& name) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos || dot == 0) {
        return {folded(name), ""};
    }
    return {folded(name.substr(0, dot)), folded(name.substr(dot + 1))};
}

std::string padded(std::string stem, std::string extension) {
    stem.resize(kStemBytes, ' ');
    extension.resize(kExtensionBytes, ' ');
    return stem + extension;
}

// If the name is a short one but for its case.
std::optional<std::string> shortFormOf(const std::string& name) {
    const auto [stem, extension] = partsOf(name);
    const bool fits = stem.size() <= kStemBytes && extension.size() <= kExtensionBytes &&
                      std::ranges::all_of(stem + extension, isShortLetter);
    return fits ? std::optional{padded(stem, extension)} : std::nullopt;
}

u8 checksumOf(std::span<const u8> entry) {
    u8 sum = 0;
    for (const u8 byte : entry.first(entry::kNameBytes)) {
        sum = (sum << 7 | sum >> 1) + byte;
    }
    return sum;
}

std::u16string shortNameIn(std::span<const u8> entry) {
    const auto part = [&](unsigned first, unsigned count, u8 lowerFlag) {
        std::u16string units;
        for (unsigned index = first; index < first + count; ++index) {
            const u8 byte =
                index == 0 && entry[0] == 0x05 ? 0xe5 : entry[index];  // E5 would mark it as free.
            const bool isLowered = (entry[entry::kCase] & lowerFlag) != 0 && byte >= 'A' && byte <= 'Z';
            units += byte >= 0x80 ? kOemLetters[byte - 0x80] : isLowered ? byte - 'A' + 'a' : byte;
        }
        return units.substr(0, units.find_last_not_of(u' ') + 1);
    };
    const std::u16string extension = part(kStemBytes, kExtensionBytes, kLowerExtension);
    return part(0, kStemBytes, kLowerStem) + (extension.empty() ? u"" : u"." + extension);
}

}  // namespace

bool isValidName(const std::string& name) {
    const auto isForbidden = [](char letter) {
        return static_cast<u8>(letter) < ' ' ||
               std::string_view{"\"*/:<>?\\|\x7f"}.find(letter) != std::string_view::npos;
    };
    return toUtf16(name).size() - 1 < kMostUnits && std::ranges::none_of(name, isForbidden) &&
           name.back() != '.' && name.back() != ' ' &&
           !folded(name).starts_with(folded(std::string(kDraftPrefix)));
}

std::string folded(std::string name) {
    for (char& letter : name) {
        letter += letter >= 'a' && letter <= 'z' ? 'A' - 'a' : 0;
    }
    return name;
}

NameWriter::NameWriter(std::span<const std::string> names) {
    for (const std::string& name : names) {
        taken_.insert(shortFormOf(name).value_or(""));
    }
}

std::string NameWriter::aliasFor(const std::string& name) {
    auto [stem, extension] = partsOf(name);
    for (std::string* part : {&stem, &extension}) {
        std::erase_if(*part, [](char letter) { return letter == ' ' || letter == '.'; });
        std::ranges::replace_if(*part, std::not_fn(isShortLetter), '_');
    }
    for (unsigned& number = lastTails_[padded(stem.substr(0, 6), extension)];;) {
        const std::string tail = "~" + std::to_string(++number);
        std::string alias = padded(stem.substr(0, kStemBytes - tail.size()) + tail, extension);
        if (taken_.insert(alias).second) {
            return alias;
        }
    }
}

std::vector<u8> NameWriter::entriesFor(const std::string& name) {
    const std::optional<std::string> shortForm = shortFormOf(name);
    std::u16string units = shortForm && name == folded(name) ? u"" : toUtf16(name);
    const unsigned parts = (units.size() + kUnitOffsets.size() - 1) / kUnitOffsets.size();
    units += u'\0';
    units.resize(parts * kUnitOffsets.size(), 0xffff);

    std::vector<u8> entries((parts + 1) * entry::kBytes);
    const std::span last = std::span{entries}.last(entry::kBytes);
    std::ranges::copy(shortForm ? *shortForm : aliasFor(name), last.begin());
    for (unsigned part = 0; part < parts; ++part) {
        const std::span own = std::span{entries}.subspan((parts - 1 - part) * entry::kBytes);
        own[0] = (part + 1) | (part + 1 == parts ? kLastPart : 0);
        own[entry::kAttributes] = entry::kLongName;
        own[kChecksumField] = checksumOf(last);
        for (unsigned index = 0; index < kUnitOffsets.size(); ++index) {
            store(own, kUnitOffsets[index], 2, units[part * kUnitOffsets.size() + index]);
        }
    }
    return entries;
}

void NameReader::addLongPart(std::span<const u8> entry) {
    const unsigned number = entry[0] & ~kLastPart;
    if ((entry[0] & kLastPart) != 0) {
        units_.assign(number * kUnitOffsets.size(), 0);
        partsLeft_ = number;
        checksum_ = entry[kChecksumField];
    }
    if (units_.empty() || number == 0 || number != partsLeft_ || entry[kChecksumField] != checksum_) {
        return forget();
    }
    --partsLeft_;
    for (unsigned index = 0; index < kUnitOffsets.size(); ++index) {
        units_[partsLeft_ * kUnitOffsets.size() + index] = load(entry, kUnitOffsets[index], 2);
    }
}

std::optional<std::string> NameReader::take(std::span<const u8> entry) {
    const std::u16string units = std::exchange(units_, {});
    const bool isLong = !units.empty() && partsLeft_ == 0 && checksum_ == checksumOf(entry);
    const std::string name = toUtf8(isLong ? units.substr(0, units.find(u'\0')) : shortNameIn(entry));
    return isValidName(name) ? std::optional{name} : std::nullopt;
}

}  // namespace glassbox::emu::fat
