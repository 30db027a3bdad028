#include "emu/input_queue.h"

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

void InputQueue::putBack(Channel channel, std::span<const u8> bytes) {
    std::deque<u8>& queued = lane(channel).bytes;
    queued.insert(queued.begin(), bytes.begin(), bytes.end());
}

}  // namespace glassbox::emu
