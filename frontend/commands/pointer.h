#pragma once

#include "emu/io/input_queue.h"

namespace glassbox::frontend {

// The guest's tablet if it has one, and else its mouse, for commands and for VNC. The queue is only looked
// at.
class Pointer {
public:
    static constexpr u8 kLeft = 1, kRight = 2, kMiddle = 4, kAllButtons = 7;
    static constexpr i64 kFarEdge = INT16_MAX;
    using Post = std::function<void(emu::Channel, std::span<const u8>)>;

    explicit Pointer(Post post) : post_(std::move(post)) {}

    static bool exists(const emu::InputQueue& inputs);
    static bool isTablet(const emu::InputQueue& inputs);
    u8 buttons() const { return buttons_; }
    i64 x() const { return x_; }
    i64 y() const { return y_; }

    // These throw InputError if the machine has no such device.
    void move(const emu::InputQueue& inputs, i64 right, i64 down);
    void pointAt(const emu::InputQueue& inputs, i64 x, i64 y);
    void turnWheel(const emu::InputQueue& inputs, i64 clicksUp);
    void setButtons(const emu::InputQueue& inputs, u8 buttons);

private:
    void report(const emu::InputQueue& inputs, i64 right, i64 down, i64 wheel);

    Post post_;
    u8 buttons_ = 0;
    i64 x_ = 0, y_ = 0;
};

}  // namespace glassbox::frontend
