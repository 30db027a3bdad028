#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "emu/base/state_visitor.h"
#include "emu/io/channel.h"

namespace glassbox::emu {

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
    std::size_t waiting(Channel channel) const;
    // Those in which something waits, in the order of their names.
    std::vector<Channel> filledChannels() const;
    // Puts something that keeps the replies between the devices and the host.
    void setGoBetween(std::function<std::vector<u8>(const Question&)> goBetween) {
        goBetween_ = std::move(goBetween);
    }

    // For the device that serves a channel.
    void onArrival(Channel channel, std::function<void()> listener);
    std::vector<Channel> servedChannels() const;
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

    std::vector<Channel> channelsWhere(bool (*isWanted)(const Lane&)) const;
    void loadVersion1(StateVisitor& v);

    std::map<Channel, Lane> lanes_;
    std::function<std::vector<u8>(const Question&)> goBetween_;
};

}  // namespace glassbox::emu
