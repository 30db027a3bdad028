#pragma once

#include "devices/virtio/function.h"
#include "emu/input_queue.h"

namespace glassbox::devices::virtio {

// 5.4: random bytes. They follow from a seed that is drawn at each boot, so a run can be repeated.
class Entropy final : public Function {
public:
    static constexpr u64 kMostBytesPerRequest = 64 << 10;

    Entropy(emu::Bus& bus, emu::InputQueue& inputs) : Function(bus, Id::Entropy, 1), inputs_(inputs) {}

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u32 serve(unsigned index, const Chain& chain) override;

    emu::InputQueue& inputs_;
    u64 seed_ = 0, requestCount_ = 0;
};

}  // namespace glassbox::devices::virtio
