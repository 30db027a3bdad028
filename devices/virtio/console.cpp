#include "devices/virtio/console.h"

namespace glassbox::devices::virtio {

bool Console::serve(unsigned index, Queue& queue, emu::Bus& bus) {
    constexpr unsigned kTransmitQueue = 1;
    if (index != kTransmitQueue) {
        return false;
    }
    bool interrupts = false;
    for (const Chain& chain : queue.takeAll(bus)) {
        for (const u8 byte : chain.read(bus, kMostBytesPerRequest)) {
            output_.put(byte);
        }
        interrupts |= queue.giveBack(bus, chain, 0);
    }
    return interrupts;
}

}  // namespace glassbox::devices::virtio
