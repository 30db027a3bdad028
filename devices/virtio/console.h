#pragma once

#include "devices/virtio/function.h"
#include "emu/io/char_sink.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices::virtio {

// 5.3: a console with one port.
class Console final : public Function {
public:
    static constexpr u64 kMostBytesPerRequest = 64 << 10;

    // With no output, what the guest writes is dropped.
    Console(emu::Bus& bus, emu::InputQueue& inputs, emu::CharSink* output);

private:
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;

    emu::InputQueue& inputs_;
    emu::CharSink* output_;
};

}  // namespace glassbox::devices::virtio
