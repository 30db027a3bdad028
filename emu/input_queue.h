#pragma once

#include <array>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

enum class Channel : u8 {
    Serial,
    Keyboard,  // Scan codes of set 2.
    Mouse,     // Four bytes an event: the buttons, then signed movements right, up and of the wheel.
    Date,      // Seconds since 1970, as 8 little-endian bytes.
    Entropy,
};

// The one way into a machine. Bytes are pushed between two steps, and wait until a device takes them, so a
// run is a function of the pushes and of the virtual times at which they came.
class InputQueue {
public:
    // For the outside.
    void push(Channel channel, std::span<const u8> bytes);
    void pushNumber(Channel channel, u64 number);
    std::size_t waiting(Channel channel) const { return lane(channel).bytes.size(); }

    // For the device that serves a channel.
    void onArrival(Channel channel, std::function<void()> listener);
    std::vector<u8> take(Channel channel, std::size_t atMost);
    u64 takeNumber(Channel channel);
    // Returns bytes that were taken but never used to the head of the channel.
    void putBack(Channel channel, std::span<const u8> bytes);

private:
    struct Lane {
        std::deque<u8> bytes;
        std::function<void()> listener;
    };
    Lane& lane(Channel channel) { return lanes_[static_cast<unsigned>(channel)]; }
    const Lane& lane(Channel channel) const { return lanes_[static_cast<unsigned>(channel)]; }

    std::array<Lane, static_cast<unsigned>(Channel::Entropy) + 1> lanes_;
};

}  // namespace glassbox::emu
