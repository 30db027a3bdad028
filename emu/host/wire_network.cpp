#include "emu/host/wire_network.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "emu/host/datagram_sockets.h"
#include "emu/host/tap.h"

namespace glassbox::emu {

namespace {

using Kind = WireSpec::Kind;

// What the two kinds have in common.
class Wire : public HostNetwork {
public:
    explicit Wire(Channel channel) : channel_(channel), buffer_(kLongestFrame) {}

    bool mayBringInput() const override { return true; }

protected:
    bool hasRoom(const InputQueue& inputs) const { return inputs.waiting(channel_) < kMostWaitingBytes; }
    std::span<u8> buffer() { return buffer_; }
    void deliver(InputQueue& inputs, std::span<const u8> bytes) const {
        if (!bytes.empty()) {
            std::vector<u8> frame(bytes.begin(), bytes.end());
            frame.resize(std::max(frame.size(), kShortestFrame));
            inputs.pushPacket(channel_, frame);
        }
    }

private:
    const Channel channel_;
    std::vector<u8> buffer_;
};

// Each read and each write is one frame.
class FrameWire final : public Wire {
public:
    FrameWire(std::unique_ptr<FramePort> port, Channel channel) : Wire(channel), port_(std::move(port)) {}

    void send(std::span<const u8> frame) override { port_->send(frame); }
    bool mayBringInput() const override { return !hasFailed_; }

    Nanoseconds prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) override {
        if (hasRoom(inputs) && !hasFailed_) {
            descriptors.push_back({port_->descriptor(), POLLIN});
        }
        return kNever;
    }

    void exchange(InputQueue& inputs) override {
        for (unsigned count = 0; count < kMostFramesAtOnce && hasRoom(inputs) && !hasFailed_; ++count) {
            const ssize_t bytes = port_->receive(buffer());
            if (bytes < 0) {
                hasFailed_ = errno != EAGAIN && errno != EINTR && errno != ECONNREFUSED;
                return;
            }
            deliver(inputs, buffer().first(bytes));
        }
    }

private:
    // A card that drops all would never let the channel fill.
    static constexpr unsigned kMostFramesAtOnce = 256;

    std::unique_ptr<FramePort> port_;
    bool hasFailed_ = false;  // As when a tap has been deleted.
};

// QEMU's protocol: each frame follows its length, in four bytes with the highest first. A server takes one
// caller at a time.
class StreamWire final : public Wire {
public:
    StreamWire(std::unique_ptr<Socket> peer, Channel channel) : Wire(channel), peer_(std::move(peer)) {}
    StreamWire(const Endpoint& endpoint, Channel channel)
        : Wire(channel), listener_(std::in_place, "another machine", endpoint) {}

    bool mayBringInput() const override { return peer_ || listener_; }

    void send(std::span<const u8> frame) override {
        if (peer_ && unsent_.size() < kMostUnsentBytes) {
            for (unsigned index = kLengthBytes; index-- != 0;) {
                unsent_.push_back(frame.size() >> 8 * index);
            }
            unsent_.insert(unsent_.end(), frame.begin(), frame.end());
            flush();
        }
    }

    Nanoseconds prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) override {
        const auto events =
            static_cast<short>((hasRoom(inputs) ? POLLIN : 0) | (unsent_.empty() ? 0 : POLLOUT));
        if (peer_ && events != 0) {
            descriptors.push_back({peer_->descriptor(), events});
        } else if (!peer_ && listener_) {
            descriptors.push_back({listener_->descriptor(), POLLIN});
        }
        return kNever;
    }

    void exchange(InputQueue& inputs) override {
        if (!peer_ && listener_) {
            peer_ = listener_->accept({});
        }
        flush();
        if (!peer_ || !hasRoom(inputs)) {
            return;
        }
        const ssize_t count = recv(peer_->descriptor(), buffer().data(), buffer().size(), MSG_DONTWAIT);
        if (count > 0) {
            arrived_.insert(arrived_.end(), buffer().begin(), buffer().begin() + count);
            deliverWholeFrames(inputs);
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            hangUp();
        }
    }

private:
    static constexpr std::size_t kLengthBytes = 4, kMostUnsentBytes = 4 << 20;

    // A peer that has gone shows when it is next read from.
    void flush() {
        if (unsent_.empty()) {
            return;
        }
        const ssize_t count =
            ::send(peer_->descriptor(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0) {
            unsent_.erase(unsent_.begin(), unsent_.begin() + count);
        } else if (errno != EAGAIN && errno != EINTR) {
            unsent_.clear();
        }
    }

    void deliverWholeFrames(InputQueue& inputs) {
        std::span<const u8> rest = arrived_;
        while (rest.size() >= kLengthBytes) {
            const std::size_t bytes = u32{rest[0]} << 24 | rest[1] << 16 | rest[2] << 8 | rest[3];
            if (bytes > kLongestFrame) {  // It speaks some other protocol.
                return hangUp();
            }
            if (rest.size() < kLengthBytes + bytes) {
                break;
            }
            deliver(inputs, rest.subspan(kLengthBytes, bytes));
            rest = rest.subspan(kLengthBytes + bytes);
        }
        arrived_.erase(arrived_.begin(), arrived_.end() - std::ssize(rest));
    }

    void hangUp() {
        peer_.reset();
        arrived_.clear();
        unsent_.clear();
    }

    std::optional<Listener> listener_;
    std::unique_ptr<Socket> peer_;
    std::vector<u8> arrived_, unsent_;
};

std::unique_ptr<HostNetwork> adopt(int descriptor, bool mustBeSocket, Channel channel) {
    int type = 0;
    socklen_t bytes = sizeof type;
    const int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &bytes) != 0 && mustBeSocket)) {
        throw InputError(fmt::format("a network cannot use fd={}: {}", descriptor, std::strerror(errno)));
    }
    fcntl(descriptor, F_SETFL, flags | O_NONBLOCK);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    if (type == SOCK_STREAM) {
        return std::make_unique<StreamWire>(std::make_unique<Socket>(descriptor), channel);
    }
    return std::make_unique<FrameWire>(std::make_unique<FramePort>(descriptor), channel);
}

}  // namespace

std::unique_ptr<HostNetwork> openWire(const WireSpec& spec, Channel channel) {
    if (spec.descriptor) {
        return adopt(*spec.descriptor, spec.kind != Kind::Tap, channel);
    }
    switch (spec.kind) {
        case Kind::Server: return std::make_unique<StreamWire>(spec.local, channel);
        case Kind::Client: return std::make_unique<StreamWire>(Socket::connect(spec.remote), channel);
        case Kind::Tap: return std::make_unique<FrameWire>(openTap(spec), channel);
        default: return std::make_unique<FrameWire>(openDatagrams(spec.local, spec.remote), channel);
    }
}

}  // namespace glassbox::emu
