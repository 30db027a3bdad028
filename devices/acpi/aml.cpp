#include "devices/acpi/aml.h"

#include <array>
#include <bit>
#include <string>

namespace glassbox::devices::aml {

namespace {

constexpr u8 kExtended = 0x5b, kNoTarget = 0;

Bytes joined(Bytes head, const Terms& terms) {
    for (const Bytes& term : terms) {
        head.add(term);
    }
    return head;
}

// A PkgLength counts itself.
Bytes withLength(Bytes opcode, const Bytes& body) {
    if (body.size() + 1 < 64) {
        return opcode.le(1, body.size() + 1).add(body);
    }
    const unsigned more = body.size() + 2 < 4096 ? 1 : 2;
    const u64 length = body.size() + 1 + more;
    return opcode.le(1, more << 6 | length % 16).le(more, length >> 4).add(body);
}

// Section 6.4.3.5. The numbers are the least and the greatest address, the translation and the length.
Bytes addressSpace(u8 tag, unsigned width, Space space, const std::array<u64, 4>& numbers) {
    constexpr u8 kFixedEnds = 0x0c, kWritable = 1, kEntireRange = 3;
    Bytes descriptor = Bytes{tag}.le(2, 3 + 5 * width).le(1, static_cast<u8>(space)).le(1, kFixedEnds);
    descriptor.le(1, space == Space::Memory ? kWritable : (space == Space::Ports ? kEntireRange : 0))
        .zeros(width);
    for (const u64 number : numbers) {
        descriptor.le(width, number);
    }
    return descriptor;
}

}  // namespace

Bytes path(std::string_view text) {
    const std::size_t dot = text.find('.');
    return dot == std::string_view::npos
               ? Bytes{}.text(text, 4, '_')
               : joined({0x2e}, {path(text.substr(0, dot)), path(text.substr(dot + 1))});
}

Bytes integer(u32 value) {
    if (value <= 1) {
        return Bytes{}.le(1, value);
    }
    return value <= UINT8_MAX ? Bytes{0x0a}.le(1, value) : Bytes{0x0c}.le(4, value);
}

Bytes string(std::string_view text) { return Bytes{0x0d}.text(text).zeros(1); }
Bytes buffer(const Bytes& contents) { return withLength({0x11}, integer(contents.size()).add(contents)); }

Bytes eisaId(std::string_view id) {
    const u32 vendor = (id[0] - '@') << 10 | (id[1] - '@') << 5 | (id[2] - '@');
    return Bytes{0x0c}.be(2, vendor).be(2, std::stoul(std::string(id.substr(3)), nullptr, 16));
}

Bytes package(const Terms& elements) {
    return withLength({0x12}, joined(Bytes{}.le(1, elements.size()), elements));
}
Bytes name(std::string_view segment, const Bytes& value) { return joined({0x08}, {path(segment), value}); }
Bytes scope(std::string_view segment, const Terms& body) {
    return withLength({0x10}, joined(path(segment), body));
}
Bytes device(std::string_view segment, const Terms& body) {
    return withLength({kExtended, 0x82}, joined(path(segment), body));
}
Bytes processor(std::string_view segment, u8 id) {
    return withLength({kExtended, 0x83}, path(segment).le(1, id).zeros(5));
}

Bytes pciConfigRegion(std::string_view segment, u32 offset, u32 bytes) {
    constexpr u8 kPciConfig = 2;
    return joined({kExtended, 0x80}, {path(segment), {kPciConfig}, integer(offset), integer(bytes)});
}

Bytes byteFields(std::string_view region, std::span<const std::string_view> names) {
    constexpr u8 kByteAccess = 1;
    Bytes body = path(region).le(1, kByteAccess);
    for (const std::string_view field : names) {
        body.add(path(field)).le(1, 8);
    }
    return withLength({kExtended, 0x81}, body);
}

Bytes method(std::string_view segment, u8 argumentCount, const Terms& body) {
    return withLength({0x14}, joined(path(segment).le(1, argumentCount), body));
}
Bytes notify(std::string_view segment, u32 value) { return joined({0x86}, {path(segment), integer(value)}); }

// Section 6.4.3.8.1. Offsets count from the tag.
Bytes risingPin(std::string_view controller, u16 pin) {
    constexpr u16 kPinOffset = 23, kNameOffset = kPinOffset + 2, kConsumer = 1, kOnEdge = 1;
    const u16 end = kNameOffset + controller.size() + 1;
    Bytes descriptor = Bytes{0x8c}.le(2, end - 3).add({1, 0}).le(2, kConsumer).le(2, kOnEdge).zeros(5);
    descriptor.le(2, kPinOffset).zeros(1).le(2, kNameOffset).le(2, end).zeros(2);
    return descriptor.le(2, pin).text(controller).zeros(1);
}

Bytes local0() { return {0x60}; }
Bytes argument(unsigned number) { return Bytes{}.le(1, 0x68 + number); }
Bytes wordField(const Bytes& source, u32 offset, std::string_view segment) {
    return joined({0x8a}, {source, integer(offset), path(segment)});
}
Bytes notEqual(const Bytes& left, const Bytes& right) { return joined({0x92, 0x93}, {left, right}); }
Bytes ifThen(const Bytes& condition, const Bytes& consequence) {
    return withLength({0xa0}, joined(condition, {consequence}));
}
Bytes returns(const Bytes& value) { return joined({0xa4}, {value}); }
Bytes store(const Bytes& value, const Bytes& target) { return joined({0x70}, {value, target}); }
Bytes bitAnd(const Bytes& left, u32 right) { return joined({0x7b}, {left, integer(right), {kNoTarget}}); }
Bytes bitOr(const Bytes& left, u32 right) { return joined({0x7d}, {left, integer(right), {kNoTarget}}); }
Bytes index(const Bytes& source, u32 position) {
    return joined({0x88}, {source, integer(position), {kNoTarget}});
}
Bytes derefOf(const Bytes& reference) { return joined({0x83}, {reference}); }

Bytes resources(const Terms& descriptors) { return buffer(joined({}, descriptors).add({0x79, 0})); }

Bytes ports(u16 first, u8 count) { return Bytes{0x47, 1}.le(2, first).le(2, first).add({1, count}); }
Bytes isaIrq(unsigned number) { return Bytes{0x22}.le(2, 1 << number); }
Bytes isaDma(unsigned channel) { return Bytes{0x2a}.le(2, 1 << channel); }
Bytes fixedMemory(u32 base, u32 bytes) { return Bytes{0x86, 9, 0, 1}.le(4, base).le(4, bytes); }

Bytes window(Space space, u32 first, u32 last) {
    const bool isMemory = space == Space::Memory;
    return addressSpace(isMemory ? 0x87 : 0x88, isMemory ? 4 : 2, space, {first, last, 0, last - first + 1});
}

Bytes wideWindow(Space space, u64 first, u64 count, u64 translation) {
    return addressSpace(0x8a, 8, space, {first, first + count - 1, translation, count});
}

Bytes ownInterrupt(u32 number) {
    constexpr u8 kConsumer = 0x01;
    return Bytes{0x89, 6, 0, kConsumer, 1}.le(4, number);
}

Bytes levelInterrupts(std::span<const u8> numbers) {
    constexpr u8 kSharedConsumer = 0x09;
    Bytes descriptor = Bytes{0x89}.le(2, 2 + 4 * numbers.size()).le(1, kSharedConsumer).le(1, numbers.size());
    for (const u8 number : numbers) {
        descriptor.le(4, number);
    }
    return descriptor;
}

}  // namespace glassbox::devices::aml
