#include "emu/io/input_queue.h"

#include <algorithm>
#include <bit>

namespace glassbox::emu {

using NumberBytes = std::array<u8, sizeof(u64)>;

void InputQueue::push(Channel channel, std::span<const u8> bytes) {
    Lane& target = lane(channel);
    target.bytes.insert(target.bytes.end(), bytes.begin(), bytes.end());
    if (target.listener && !bytes.empty()) {
        target.listener();
    }
}

void InputQueue::pushNumber(Channel channel, u64 number) {
    push(channel, std::bit_cast<NumberBytes>(number));
}

void InputQueue::pushNumbers(Channel channel, std::span<const u64> numbers) {
    push(channel, {reinterpret_cast<const u8*>(numbers.data()), numbers.size_bytes()});
}

void InputQueue::pushPacket(Channel channel, std::span<const u8> bytes) {
    std::vector<u8> packet{static_cast<u8>(bytes.size()), static_cast<u8>(bytes.size() >> 8)};
    packet.insert(packet.end(), bytes.begin(), bytes.end());
    push(channel, packet);
}

void InputQueue::onArrival(Channel channel, std::function<void()> listener) {
    lane(channel).listener = std::move(listener);
}

std::vector<u8> InputQueue::take(Channel channel, std::size_t atMost) {
    std::deque<u8>& bytes = lane(channel).bytes;
    const auto end = bytes.begin() + std::min(atMost, bytes.size());
    std::vector<u8> taken(bytes.begin(), end);
    bytes.erase(bytes.begin(), end);
    return taken;
}

u64 InputQueue::takeNumber(Channel channel) {
    NumberBytes bytes{};
    std::ranges::copy(take(channel, bytes.size()), bytes.begin());
    return std::bit_cast<u64>(bytes);
}

std::vector<u8> InputQueue::takePacket(Channel channel) {
    const std::vector<u8> length = take(channel, 2);
    return take(channel, length.size() == 2 ? length[0] | length[1] << 8 : 0);
}

void InputQueue::putBack(Channel channel, std::span<const u8> bytes) {
    std::deque<u8>& queued = lane(channel).bytes;
    queued.insert(queued.begin(), bytes.begin(), bytes.end());
}

// Only the channels that hold something, so that adding one changes no file.
void InputQueue::visitState(StateVisitor& v) {
    std::vector<u8> channels;
    for (u8 channel = 0; channel < kChannelCount; ++channel) {
        if (v.isLoading()) {
            lanes_[channel].bytes.clear();
        } else if (!lanes_[channel].bytes.empty()) {
            channels.push_back(channel);
        }
    }
    v("channels", channels);
    for (const u8 channel : channels) {
        std::deque<u8>& queued = lanes_[channel % kChannelCount].bytes;
        std::vector<u8> bytes(queued.begin(), queued.end());
        v(std::to_string(channel), bytes);
        queued.assign(bytes.begin(), bytes.end());
    }
}

}  // namespace glassbox::emu
