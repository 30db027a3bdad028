#include "frontend/gdb/packets.h"

#include <fmt/format.h>

#include <charconv>
#include <numeric>

#include "emu/base/input_error.h"
#include "emu/debug/text.h"

namespace glassbox::gdb {

namespace {

constexpr char kEscape = '}';
constexpr char kEscapeBit = 0x20;
constexpr char kControlC = 3;

}  // namespace

PacketReader::Event PacketReader::feed(char byte) {
    if (byte == '$') {  // It is never data, so it also ends a packet that was cut short.
        *this = {};
        state_ = State::Payload;
        return Event::None;
    }
    switch (state_) {
        case State::Between:
            return byte == kControlC ? Event::Interrupt : (byte == '-' ? Event::Resend : Event::None);
        case State::Checksum:
            checksum_ += byte;
            if (checksum_.size() < 2) {
                return Event::None;
            }
            state_ = State::Between;
            return emu::parseWhole<u8>(checksum_, 16) == sum_ && payload_.size() <= kMaxPacketBytes
                       ? Event::Packet
                       : Event::Damaged;
        default: break;
    }
    if (byte == '#') {
        state_ = State::Checksum;
        return Event::None;
    }
    sum_ += byte;
    const bool wasEscaped = state_ == State::Escaped;
    state_ = byte == kEscape && !wasEscaped ? State::Escaped : State::Payload;
    if (state_ == State::Payload && payload_.size() <= kMaxPacketBytes) {
        payload_ += static_cast<char>(wasEscaped ? byte ^ kEscapeBit : byte);
    }
    return Event::None;
}

std::string frame(std::string_view payload) {
    std::string escaped;
    for (const char byte : payload) {
        const bool isSpecial = byte == '$' || byte == '#' || byte == '*' || byte == kEscape;
        escaped += isSpecial ? std::string{kEscape, static_cast<char>(byte ^ kEscapeBit)} : std::string{byte};
    }
    return fmt::format("${}#{:02x}", escaped,
                       static_cast<u8>(std::accumulate(escaped.begin(), escaped.end(), 0)));
}

std::string toHex(std::span<const u8> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::string toHex(std::string_view text) { return toHex(emu::asBytes(text)); }

bool Fields::take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    rest_.remove_prefix(found ? prefix.size() : 0);
    return found;
}

void Fields::expect(std::string_view prefix) {
    if (!take(prefix)) {
        throw emu::InputError(fmt::format("expected {}", prefix));
    }
}

std::string_view Fields::name() {
    const std::string_view found = rest_.substr(0, rest_.find_first_of(":,;?"));
    rest_.remove_prefix(found.size());
    return found;
}

u64 Fields::number() {
    u64 value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, 16);
    if (error != std::errc{}) {
        throw emu::InputError("expected a hex number");
    }
    rest_.remove_prefix(end - rest_.begin());
    return value;
}

std::vector<u8> Fields::hexBytes() {
    const std::optional<std::vector<u8>> bytes = emu::parseHexPairs(rest());
    return bytes ? *bytes : throw emu::InputError("expected pairs of hex digits");
}

}  // namespace glassbox::gdb
