#pragma once

#include "devices/virtio/console_port.h"
#include "devices/virtio/function.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices::virtio {

// 5.3. It offers control queues only if it has more to tell of than one nameless console.
class Console final : public Function {
public:
    static constexpr u64 kMostBytesPerRequest = 64 << 10;
    static constexpr u64 kMostBytesPerPortRequest = 1
                                                    << 20;  // Linux splices up to a page for each descriptor.

    Console(emu::Bus& bus, emu::InputQueue& inputs, const ConsoleConfig& config);

    Bytes configuration() const override;
    std::vector<emu::Table> decoded() const override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Port {
        bool isPresent = false;
        ConsolePort farEnd;
        emu::Channel channel;
        u8 owedEvents = 0;  // A bit for each that the driver has yet to be told of.
        bool isOpen = false;
    };

    void restart() override;
    void onNotify(unsigned index) override;
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;
    void obey(const Buffers& message);
    u32 tell(const Buffers& into);

    emu::InputQueue& inputs_;
    const bool hasControl_;
    std::vector<Port> ports_;  // By number.
};

}  // namespace glassbox::devices::virtio
