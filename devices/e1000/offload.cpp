#include "devices/e1000/offload.h"

#include "devices/ethernet/packet.h"

namespace glassbox::devices::e1000 {

namespace {

using ethernet::folded;

constexpr unsigned kIpStart = 0, kIpField = 1, kIpEnd = 2, kTransportStart = 4, kTransportField = 5;
constexpr unsigned kTransportEnd = 6, kCommand = 11, kHeaderBytes = 13, kSegmentBytes = 14;

void store(std::span<u8> frame, std::size_t offset, unsigned width, u64 value) {
    if (offset + width <= frame.size()) {
        storeLittleEndian(frame, offset, width, reversedBytes(value, width));
    }
}

}  // namespace

void insertChecksum(std::span<u8> frame, unsigned first, unsigned field, unsigned last) {
    const std::size_t end = last == 0 ? frame.size() : std::min<std::size_t>(last + 1, frame.size());
    const u16 sum = first < end ? ethernet::onesSum(frame.subspan(first, end - first)) : 0;
    // RFC 768: zero would mean "none".
    store(frame, field, 2, sum == 0xffff ? 0xffff : ~sum);
}

void Offload::insertChecksums(std::span<u8> frame) const {
    if (bitSet(options, 1)) {
        insertChecksum(frame, context[kTransportStart], context[kTransportField],
                       littleEndian(context, kTransportEnd, 2));
    }
    if (bitSet(options, 0)) {
        insertChecksum(frame, context[kIpStart], context[kIpField], littleEndian(context, kIpEnd, 2));
    }
}

std::size_t Offload::segmentCount(std::size_t packetBytes) const {
    const u64 each = littleEndian(context, kSegmentBytes, 2), header = context[kHeaderBytes];
    return each == 0 || packetBytes <= header ? 0 : (packetBytes - header + each - 1) / each;
}

Bytes Offload::segment(std::span<const u8> packet, std::size_t index) const {
    constexpr unsigned kIpv6HeaderBytes = 40, kPushAndFinish = 0x09;
    const unsigned ip = context[kIpStart], transport = context[kTransportStart];
    const u64 each = littleEndian(context, kSegmentBytes, 2);
    const std::span rest = packet.subspan(context[kHeaderBytes] + index * each);
    Bytes frame;
    frame.add(packet.first(context[kHeaderBytes])).add(rest.first(std::min(rest.size(), each)));
    const auto valueAt = [&frame](unsigned offset, unsigned width) {
        return bigEndian(frame, offset, width);
    };

    if (bitSet(context[kCommand], 1)) {
        store(frame, ip + 2, 2, frame.size() - ip);
        store(frame, ip + 4, 2, valueAt(ip + 4, 2) + index);
    } else {
        store(frame, ip + 4, 2, frame.size() - ip - kIpv6HeaderBytes);
    }
    const u16 transportBytes = frame.size() - transport;
    if (bitSet(context[kCommand], 0)) {
        store(frame, transport + 4, 4, valueAt(transport + 4, 4) + index * each);
        store(frame, transport + 13, 1,
              valueAt(transport + 13, 1) & ~(rest.size() > each ? kPushAndFinish : 0));
    } else {
        store(frame, transport + 4, 2, transportBytes);
    }
    if (const unsigned field = context[kTransportField]; bitSet(options, 1)) {
        store(frame, field, 2, folded(valueAt(field, 2) + transportBytes));  // The driver's sum lacks it.
    }
    insertChecksums(frame);
    return frame;
}

}  // namespace glassbox::devices::e1000
