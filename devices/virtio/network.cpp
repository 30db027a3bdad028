#include "devices/virtio/network.h"

namespace glassbox::devices::virtio {

namespace {
constexpr unsigned kReceiveQueue = 0;
constexpr u64 kHasMtu = 1 << 3, kHasAddress = 1 << 5, kHasStatus = 1 << 16;
constexpr u64 kLegacyHeaderBytes = 10, kMostFrameBytes = 0xffff;
}  // namespace

Network::Network(emu::Bus& bus, emu::InputQueue& inputs, std::optional<emu::NetworkLink> link,
                 emu::MacAddress address, u16 mtu)
    : Function(bus, Id::Network, 2, kHasAddress | kHasStatus | (mtu != 0 ? kHasMtu : 0)),
      inputs_(inputs),
      link_(link),
      mtu_(mtu),
      builtInAddress_(address),
      address_(address) {
    if (link_) {
        inputs.onArrival(link->channel, [this] { drain(kReceiveQueue); });
    }
}

Bytes Network::configuration() const {
    Bytes fields = Bytes{}.add(address_).le(2, link_ ? 1 : 0);
    return mtu_ != 0 ? fields.le(2, 1).le(2, mtu_) : fields;  // It follows the number of pairs of queues.
}

// 5.1.4.3: a legacy driver may set the address.
void Network::configure(u64 offset, u8 value) {
    if (offset >= address_.size() || hasAccepted(kVersion1)) {
        return Function::configure(offset, value);
    }
    address_[offset] = value;
}

void Network::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("address", address_);
}

void Network::restart() {
    Function::restart();
    address_ = builtInAddress_;
}

bool Network::isReadyFor(unsigned index) const {
    return index != kReceiveQueue || (link_ && inputs_.waiting(link_->channel) != 0);
}

u32 Network::serve(unsigned index, const Chain& chain) {
    if (index == kReceiveQueue) {
        return receive(chain.writable);
    }
    transmit(chain.readable);
    return 0;
}

// 5.1.6: the modern header ends in the number of buffers.
u64 Network::headerBytes() const { return kLegacyHeaderBytes + (hasAccepted(kVersion1) ? 2 : 0); }

u32 Network::receive(const Buffers& into) {
    const std::vector<u8> frame = inputs_.takePacket(link_->channel);
    if (headerBytes() + frame.size() > into.size()) {
        log().error("a frame of {} bytes is dropped, since its buffer has {}", frame.size(), into.size());
        return 0;
    }
    const Bytes header = Bytes{}.zeros(kLegacyHeaderBytes).le(2, 1);
    into.write(0, std::span{header}.first(headerBytes()));
    into.write(headerBytes(), frame);
    return headerBytes() + frame.size();
}

void Network::transmit(const Buffers& from) {
    const Bytes packet = from.readAll(headerBytes() + kMostFrameBytes);
    if (packet.size() <= headerBytes()) {
        log().error("a packet of {} bytes has no frame after its header", packet.size());
    } else if (link_ && link_->sink != nullptr) {
        link_->sink->send(std::span{packet}.subspan(headerBytes()));
    }
}

}  // namespace glassbox::devices::virtio
