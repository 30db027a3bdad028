#include "devices/scsi/command_set.h"

#include <algorithm>

namespace glassbox::devices::scsi {

Bytes senseData(Sense sense, bool hasQualifier) {
    const u16 code = static_cast<u16>(sense);
    const u8 qualifier = sense == Sense::RemovalPrevented && hasQualifier ? 2 : 0;
    return Bytes{0x70, 0}.le(1, code >> 8).zeros(4).le(1, 10).zeros(4).le(1, code).le(1, qualifier).zeros(4);
}

void CommandSet::answer(Bytes reply, u64 mostBytes) {
    reply.resize(std::min<u64>(reply.size(), mostBytes));
    link_.sendReply(std::move(reply));
}

// SPC-2, 8.4
void CommandSet::tellVitalData(Packet packet, u8 deviceType, std::span<const VitalPage> more) {
    constexpr u8 kListOfPages = 0x00, kSerialNumber = 0x80, kIdentifiers = 0x83;
    constexpr u8 kAscii = 2, kByVendor = 1;
    std::vector<VitalPage> pages{
        {kListOfPages, {}},
        {kSerialNumber, Bytes{}.text(serial_)},
        {kIdentifiers, Bytes{kAscii, kByVendor}.add(withLength(Bytes{}.text("GLASSBOX").text(serial_)))},
    };
    pages.insert(pages.end(), more.begin(), more.end());
    std::ranges::transform(pages, std::back_inserter(pages.front().contents), &VitalPage::code);
    const auto page = std::ranges::find(pages, packet[2], &VitalPage::code);
    if (page == pages.end()) {
        return complete(Sense::InvalidField);
    }
    answer(Bytes{deviceType, packet[2]}.add(withLength(page->contents)), bigEndian(packet, 3, 2));
}

void CommandSet::askForModePages(Packet packet) {
    if (bitSet(packet[1], 0)) {
        return complete(Sense::InvalidField);
    }
    link_.receiveParameters(packet[0] == kModeSelect6 ? packet[4] : bigEndian(packet, 7, 2));
}

bool agree(std::span<const u8> wanted, std::span<const u8> current, std::span<const u8> changeable) {
    bool isSame = wanted.size() == current.size();
    for (std::size_t at = 2; isSame && at < wanted.size(); ++at) {
        isSame = ((wanted[at] ^ current[at]) & ~changeable[at]) == 0;
    }
    return isSame;
}

Sense forEachModePage(std::span<const u8> pages, const std::function<bool(std::span<const u8>)>& take) {
    while (!pages.empty()) {
        const u64 bytes = 2 + littleEndian(pages, 1, 1);
        if (bytes > pages.size()) {
            return Sense::ParametersCutShort;
        }
        if (!take(pages.first(bytes))) {
            return Sense::InvalidParameter;
        }
        pages = pages.subspan(bytes);
    }
    return Sense::None;
}

}  // namespace glassbox::devices::scsi
