// Cdrom: its features and its mode pages.

#include <algorithm>

#include "devices/scsi/cdrom.h"

namespace glassbox::devices::scsi {

namespace {

// SFF-8020i, 10.8.6
std::array<ModePage, 3> settablePages() {
    return {{
        // Recovery from read errors, with 5 retries.
        {{0x01, 6, 0, 5, 0, 0, 0, 0}, {0x01, 6, 0x37, 0xff, 0, 0, 0, 0}},
        // The inactivity timer, and the units of a time.
        {{0x0d, 6, 0, 0, 0, 60, 0, 75}, {0x0d, 6, 0, 0x0f, 0, 0, 0, 0}},
        // Audio: the channel and the volume of two ports.
        {{0x0e, 14, 4, 0, 0, 0, 0, 75, 1, 0xff, 2, 0xff, 0, 0, 0, 0},
         {0x0e, 14, 2, 0, 0, 0, 0, 0, 0x0f, 0xff, 0x0f, 0xff, 0, 0, 0, 0}},
    }};
}

constexpr u8 kCapabilities = 0x2a, kCapabilityBytes = 18;

Bytes noCapabilities() { return Bytes{kCapabilities, kCapabilityBytes}.zeros(kCapabilityBytes); }

}  // namespace

std::vector<std::vector<u8>> Cdrom::defaultPages() {
    std::vector<std::vector<u8>> pages;
    for (const ModePage& page : settablePages()) {
        pages.push_back(page.defaults);
    }
    return pages;
}

Bytes Cdrom::capabilities() const {
    constexpr u16 kKilobytesPerSecond = 706;
    Bytes page{kCapabilities, kCapabilityBytes};
    page.zeros(4).le(2, kTrayThatLocksAndEjects | (isLocked_ ? 2 : 0));
    return page.be(2, kKilobytesPerSecond).zeros(4).be(2, kKilobytesPerSecond).zeros(4);
}

// MMC-3, 5.6 and 7.3
void Cdrom::getConfiguration(Packet packet) {
    constexpr u16 kCdRomProfile = 0x0008;
    constexpr u8 kOnlyCurrent = 1, kOnlyOne = 2, kScsi = 1, kAtapi = 2;
    struct Feature {
        u16 code;
        bool needsDisc;
        Bytes data;
    };
    const std::array features{
        Feature{0x0000, false, Bytes{}.be(2, kCdRomProfile).add({hasDisc(), 0})},     // The list of profiles
        Feature{0x0001, false, Bytes{}.be(4, kind_ == Kind::Scsi ? kScsi : kAtapi)},  // Core
        Feature{0x0002, false, Bytes(4)},                            // Morphing: events are polled.
        Feature{0x0003, false, {kTrayThatLocksAndEjects, 0, 0, 0}},  // Removable medium
        Feature{0x0010, true, Bytes{}.be(4, kSectorBytes).be(2, 1).add({1, 0})},  // Random reads, with page 1
        Feature{0x001e, true, Bytes(4)},                                          // CD read
        Feature{0x0100, false, {}},                                               // Power management
    };
    const u8 scope = isRevision2() ? kOnlyOne : bitField(packet[1], 0, 2);
    const u16 first = bigEndian(packet, 2, 2);
    if (scope > kOnlyOne) {
        return complete(Sense::InvalidField);
    }
    Bytes rest;
    rest.be(4, hasDisc() ? kCdRomProfile : 0);
    for (const Feature& feature : std::span{features}.first(isRevision2() ? 1 : features.size())) {
        const bool isCurrent = !feature.needsDisc || hasDisc(), isPersistent = !feature.needsDisc;
        if (scope == kOnlyOne ? feature.code == first
                              : feature.code >= first && (isCurrent || scope != kOnlyCurrent)) {
            rest.be(2, feature.code)
                .le(1, isPersistent << 1 | isCurrent)
                .le(1, feature.data.size())
                .add(feature.data);
        }
    }
    answer(Bytes(2).add(withLength(rest)), packet);
}

// There are never block descriptors.
void Cdrom::senseMode(Packet packet) {
    enum Values : u8 { kCurrent, kChangeable, kDefault, kSaved };
    constexpr u8 kDataDisc = 0x01, kNoDisc = 0x70, kDoorOpen = 0x71;
    const u8 code = packet[2] & kAllPages, values = isRevision2() ? kCurrent : packet[2] >> 6;
    if (values == kSaved) {
        return complete(Sense::CannotSave);
    }
    Bytes pages;
    const auto offer = [&](std::span<const u8> current, const ModePage& page) {
        if (code == page.defaults[0] || code == kAllPages) {
            pages.add(std::array<std::span<const u8>, 3>{current, page.changeable, page.defaults}[values]);
        }
    };
    const std::array settable = settablePages();
    for (std::size_t index = 0; index < settable.size() && !isRevision2(); ++index) {
        offer(pages_[index], settable[index]);
    }
    offer(capabilities(), {capabilities(), noCapabilities()});
    if (pages.empty()) {
        return complete(Sense::InvalidField);
    }
    const u8 medium = isRevision2() ? 0 : hasDisc() ? kDataDisc : isOpen_ ? kDoorOpen : kNoDisc;
    if (packet[0] == kModeSense6) {
        return answer(Bytes{}.le(1, 3 + pages.size()).add({medium, 0, 0}).add(pages), packet[4]);
    }
    answer(withLength(Bytes{medium}.zeros(5).add(pages)), packet);
}

// SPC-2, 7.6: it takes all of the list, or none.
Sense Cdrom::takeParameters(std::span<const u8> list) {
    const bool isShortForm = command_ == kModeSelect6;
    const unsigned headerBytes = isShortForm ? 4 : 8;
    if (list.size() < headerBytes) {
        return list.empty() ? Sense::None : Sense::ParametersCutShort;
    }
    if ((isShortForm ? list[3] : bigEndian(list, 6, 2)) != 0) {
        return Sense::InvalidParameter;  // A block descriptor.
    }
    const std::array settable = settablePages();
    std::vector<std::vector<u8>> pages = pages_;
    const Sense sense = forEachModePage(list.subspan(headerBytes), [&](std::span<const u8> wanted) {
        const u8 code = wanted[0] & kAllPages;
        const auto* page =
            std::ranges::find(settable, code, [](const ModePage& each) { return each.defaults[0]; });
        if (page != settable.end() && agree(wanted, page->defaults, page->changeable)) {
            std::ranges::copy(wanted.subspan(2), &pages[page - settable.begin()][2]);
            return true;
        }
        return code == kCapabilities && agree(wanted, capabilities(), noCapabilities());
    });
    if (sense == Sense::None) {
        pages_ = std::move(pages);
    }
    return sense;
}

}  // namespace glassbox::devices::scsi
