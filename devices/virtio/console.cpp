#include "devices/virtio/console.h"

namespace glassbox::devices::virtio {

namespace {
constexpr unsigned kReceiveQueue = 0;
constexpr emu::Channel kChannel = emu::channel::kVirtioConsole;
}  // namespace

Console::Console(emu::Bus& bus, emu::InputQueue& inputs, emu::CharSink* output)
    : Function(bus, Id::Console, 2), inputs_(inputs), output_(output) {
    inputs.onArrival(kChannel, [this] { drain(kReceiveQueue); });
}

bool Console::isReadyFor(unsigned index) const {
    return index != kReceiveQueue || inputs_.waiting(kChannel) != 0;
}

u32 Console::serve(unsigned index, const Chain& chain) {
    if (index == kReceiveQueue) {
        const std::vector<u8> bytes = inputs_.take(kChannel, chain.writable.size());
        chain.writable.write(0, bytes);
        return bytes.size();
    }
    for (const u8 byte : chain.readable.readAll(kMostBytesPerRequest)) {
        if (output_ != nullptr) {
            output_->put(byte);
        }
    }
    return 0;
}

}  // namespace glassbox::devices::virtio
