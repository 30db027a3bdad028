#pragma once

#include "devices/ps2/keyboard.h"
#include "devices/virtio/function.h"

namespace glassbox::devices::virtio {

// 5.8: a source of Linux's input events. It takes its channel over from any PS/2 device.
class Input : public Function {
public:
    Bytes configuration() const override;
    void configure(u64 offset, u8 value) override;
    void visitState(emu::StateVisitor& v) override;

protected:
    struct Description {
        std::string_view name;
        u16 product;
        std::vector<std::pair<u16, u16>> events;  // The type and the code of each that it knows.
    };

    Input(emu::Bus& bus, emu::InputQueue& inputs, emu::Channel channel, std::size_t unitBytes,
          Description description);

    void report(u16 type, u16 code, i32 value);
    // Ends the update that the latest reports make up.
    void synchronise();
    void restart() override;

private:
    // Reports what one unit of the channel says.
    virtual void decode(std::span<const u8> unit) = 0;

    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;
    Bytes selection() const;

    const Description description_;
    std::array<u8, 2> selector_{};
    std::vector<u64> events_;  // Those that wait for a buffer.
};

class KeyboardInput final : public Input {
public:
    KeyboardInput(emu::Bus& bus, emu::InputQueue& inputs);

    void visitState(emu::StateVisitor& v) override;

private:
    void decode(std::span<const u8> unit) override;

    ScanCodeTranslator translator_;
    u8 prefix_ = 0;
};

// A mouse on channel::kMouse, or a tablet on channel::kPointer.
class PointerInput final : public Input {
public:
    PointerInput(emu::Bus& bus, emu::InputQueue& inputs, emu::Channel channel);

    void visitState(emu::StateVisitor& v) override;

private:
    void decode(std::span<const u8> unit) override;
    void restart() override;

    const bool isTablet_;
    u8 buttons_ = 0;
};

}  // namespace glassbox::devices::virtio
