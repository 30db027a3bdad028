#include "emu/io/input_queue.h"

#include <algorithm>
#include <array>
#include <bit>

namespace glassbox::emu {

namespace {

using NumberBytes = std::array<u8, sizeof(u64)>;

void visitBytes(StateVisitor& v, std::string_view name, std::deque<u8>& queued) {
    std::vector<u8> bytes(queued.begin(), queued.end());
    v(name, bytes);
    queued.assign(bytes.begin(), bytes.end());
}

}  // namespace

void InputQueue::push(Channel channel, std::span<const u8> bytes) {
    Lane& target = lanes_[channel];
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
    lanes_[channel].listener = std::move(listener);
}

std::vector<u8> InputQueue::take(Channel channel, std::size_t atMost) {
    std::deque<u8>& bytes = lanes_[channel].bytes;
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
    std::deque<u8>& queued = lanes_[channel].bytes;
    queued.insert(queued.begin(), bytes.begin(), bytes.end());
}

std::size_t InputQueue::waiting(Channel channel) const {
    const auto found = lanes_.find(channel);
    return found == lanes_.end() ? 0 : found->second.bytes.size();
}

std::vector<Channel> InputQueue::channelsWhere(bool (*isWanted)(const Lane&)) const {
    std::vector<Channel> channels;
    for (const auto& [channel, lane] : lanes_) {
        if (isWanted(lane)) {
            channels.push_back(channel);
        }
    }
    return channels;
}

std::vector<Channel> InputQueue::filledChannels() const {
    return channelsWhere([](const Lane& lane) { return !lane.bytes.empty(); });
}

std::vector<Channel> InputQueue::servedChannels() const {
    return channelsWhere([](const Lane& lane) { return lane.listener != nullptr; });
}

// Only the channels that hold something, so that adding one changes no file.
void InputQueue::visitState(StateVisitor& v) {
    if (v.isLoading()) {
        for (auto& [channel, lane] : lanes_) {
            lane.bytes.clear();
        }
    }
    if (v.has("channels")) {
        return loadVersion1(v);
    }
    std::vector<Channel> filled = filledChannels();
    v("filled", filled);
    for (const Channel channel : filled) {
        visitBytes(v, channel.name(), lanes_[channel].bytes);
    }
}

void InputQueue::loadVersion1(StateVisitor& v) {
    std::vector<u8> numbers;
    v("channels", numbers);
    for (const u8 number : numbers) {
        visitBytes(v, std::to_string(number), lanes_[Channel::ofVersion1(number)].bytes);
    }
}

}  // namespace glassbox::emu
