#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/integers.h"

// GDB manual, appendix E.1: the framing of the remote protocol, and the fields within a packet.
namespace glassbox::gdb {

inline constexpr std::size_t kMaxPacketBytes = 0x4000;

// Cuts a stream of bytes into packets.
class PacketReader {
public:
    enum class Event : u8 {
        None,
        Packet,
        Damaged,  // Its checksum is wrong, or it is too long.
        Interrupt,
        Resend,
    };

    Event feed(char byte);
    // Of the latest Packet, with its escapes undone.
    const std::string& payload() const { return payload_; }

private:
    enum class State : u8 { Between, Payload, Escaped, Checksum };

    State state_ = State::Between;
    std::string payload_;
    std::string checksum_;
    u8 sum_ = 0;
};

std::string frame(std::string_view payload);
std::string toHex(std::span<const u8> bytes);
std::string toHex(std::string_view text);

// Takes a packet apart from the left. Each function throws InputError if what it wants is not there.
class Fields {
public:
    explicit Fields(std::string_view text) : rest_(text) {}

    bool take(std::string_view prefix);
    void expect(std::string_view prefix);
    // Of a q or v packet: all before the next separator.
    std::string_view name();
    u64 number();
    // These two take all that is left.
    std::vector<u8> hexBytes();
    std::string_view rest() { return std::exchange(rest_, {}); }
    bool empty() const { return rest_.empty(); }

private:
    std::string_view rest_;
};

}  // namespace glassbox::gdb
