#pragma once

#include "devices/virtio/function.h"
#include "emu/char_sink.h"

namespace glassbox::devices::virtio {

// 5.3: a console with one port, on which nothing ever arrives.
class Console final : public Function {
public:
    static constexpr u64 kMostBytesPerRequest = 64 << 10;

    explicit Console(emu::CharSink& output) : output_(output) {}

    u32 id() const override { return 3; }
    unsigned queueCount() const override { return 2; }
    bool serve(unsigned index, Queue& queue, emu::Bus& bus) override;

private:
    emu::CharSink& output_;
};

}  // namespace glassbox::devices::virtio
