#pragma once

#include <array>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

inline constexpr unsigned kMostNetworks = 4;

// Recordings hold these numbers, so a new one goes at the end.
enum class Channel : u8 {
    Serial,
    Keyboard,  // Scan codes of set 2.
    Mouse,     // Four bytes an event: the buttons, then signed movements right, up and of the wheel.
    Date,      // Seconds since 1970, as 8 little-endian bytes.
    Entropy,
    Pointer,  // Six bytes an event: the buttons, the wheel, then x and y from 0 to 0x7fff, little-endian.
    VirtioConsole,
    Serial2,
    Serial3,
    Serial4,
    Network,  // Ethernet frames, as packets. Each further network has the next channel.
    // Only a machine that accepts steering takes these.
    StepTime = Network + kMostNetworks,  // A number: see emu::Pace.
    DateShift,                           // Two numbers: the arguments of Clock::shiftDate().
    RandomKey,                           // See RandomStream.
};
inline constexpr std::array kSerialChannels{Channel::Serial, Channel::Serial2, Channel::Serial3,
                                            Channel::Serial4};
inline constexpr unsigned kChannelCount = static_cast<unsigned>(Channel::RandomKey) + 1;

// The one way into a machine. Bytes are pushed between two steps, and wait until a device takes them, so a
// run is a function of the pushes, of the virtual times at which they came, and of the replies to ask().
class InputQueue {
public:
    using Question = std::function<std::vector<u8>()>;

    // For the outside.
    void push(Channel channel, std::span<const u8> bytes);
    void pushNumber(Channel channel, u64 number);
    void pushNumbers(Channel channel, std::span<const u64> numbers);
    // Of up to 65,535 bytes.
    void pushPacket(Channel channel, std::span<const u8> bytes);
    std::size_t waiting(Channel channel) const { return lane(channel).bytes.size(); }
    // Puts something that keeps the replies between the devices and the host.
    void setGoBetween(std::function<std::vector<u8>(const Question&)> goBetween) {
        goBetween_ = std::move(goBetween);
    }

    // For the device that serves a channel.
    void onArrival(Channel channel, std::function<void()> listener);
    std::vector<u8> take(Channel channel, std::size_t atMost);
    u64 takeNumber(Channel channel);
    std::vector<u8> takePacket(Channel channel);
    // Returns bytes that were taken but never used to the head of the channel.
    void putBack(Channel channel, std::span<const u8> bytes);
    // For any device: has the host do something now, and gives its reply. When a run is gone through again,
    // the same reply comes and `question` is not called. So it must leave the machine alone, and the caller
    // must survive any reply, an empty one too.
    std::vector<u8> ask(const Question& question) { return goBetween_ ? goBetween_(question) : question(); }

    void visitState(StateVisitor& v);

private:
    struct Lane {
        std::deque<u8> bytes;
        std::function<void()> listener;
    };
    Lane& lane(Channel channel) { return lanes_[static_cast<unsigned>(channel)]; }
    const Lane& lane(Channel channel) const { return lanes_[static_cast<unsigned>(channel)]; }

    std::array<Lane, kChannelCount> lanes_;
    std::function<std::vector<u8>(const Question&)> goBetween_;
};

}  // namespace glassbox::emu
