#pragma once

#include "devices/virtio/function.h"
#include "emu/base/random_stream.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices::virtio {

// 5.4: random bytes, from the machine's stream. One of revision 2 has none, and a seed of its own instead.
class Entropy final : public Function {
public:
    static constexpr u64 kMostBytesPerRequest = 64 << 10;

    Entropy(emu::Bus& bus, emu::InputQueue& inputs, emu::RandomStream* stream)
        : Function(bus, Id::Entropy, 1), inputs_(inputs), stream_(stream) {}

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u32 serve(unsigned index, const Chain& chain) override;

    emu::InputQueue& inputs_;
    emu::RandomStream* stream_;
    u64 seed_ = 0, requestCount_ = 0;
};

}  // namespace glassbox::devices::virtio
