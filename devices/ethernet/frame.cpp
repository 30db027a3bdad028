#include "devices/ethernet/frame.h"

#include <fmt/format.h>
#include <zlib.h>

namespace glassbox::devices::ethernet {

namespace {
constexpr unsigned kAddressBytes = 6, kHashBits = 6;
}  // namespace

Addressee addresseeOf(std::span<const u8> frame, const emu::MacAddress& own) {
    const u64 destination = littleEndian(frame, 0, kAddressBytes);
    if (bitSet(destination, 0)) {
        return destination == lowMask(8 * kAddressBytes) ? Addressee::All : Addressee::Group;
    }
    return destination == littleEndian(own, 0, kAddressBytes) ? Addressee::Own : Addressee::Other;
}

// zlib gives the CRC register inverted, and with its bits in the opposite order.
bool isInGroupTable(std::span<const u8> frame, std::span<const u8, 8> table) {
    const u64 crc = ~crc32(0, frame.data(), std::min<std::size_t>(frame.size(), kAddressBytes));
    unsigned index = 0;
    for (unsigned bit = 0; bit < kHashBits; ++bit) {
        index = index << 1 | bitField(crc, bit, 1);
    }
    return bitSet(table[index / 8], index % 8);
}

void finishAsOnWire(Bytes& frame) {
    frame.resize(std::max(frame.size(), kShortestFrame));
    frame.le(kCrcBytes, crc32(0, frame.data(), frame.size()));
}

std::string addressText(std::span<const u8> address) {
    return fmt::format("{:02x}", fmt::join(address, ":"));
}

void Cable::onArrival(std::function<void()> listener) const {
    if (link_) {
        inputs_.onArrival(link_->channel, std::move(listener));
    }
}

std::optional<Bytes> Cable::take() const {
    if (!link_ || inputs_.waiting(link_->channel) == 0) {
        return std::nullopt;
    }
    const std::vector<u8> frame = inputs_.takePacket(link_->channel);
    return Bytes(frame.begin(), frame.end());
}

void Cable::send(std::span<const u8> frame) const {
    if (link_ && link_->sink != nullptr && !frame.empty()) {
        link_->sink->send(frame);
    }
    afterSending_();
}

}  // namespace glassbox::devices::ethernet
