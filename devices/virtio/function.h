#pragma once

#include "devices/virtio/queue.h"

namespace glassbox::devices::virtio {

// What a kind of device does with its queues, whatever the transport.
class Function {
public:
    virtual ~Function() = default;

    virtual u32 id() const = 0;  // Chapter 5 lists them.
    virtual unsigned queueCount() const = 0;
    // The driver has added requests to that queue. Returns whether to interrupt it, or throws DriverError.
    virtual bool serve(unsigned index, Queue& queue, emu::Bus& bus) = 0;
};

}  // namespace glassbox::devices::virtio
