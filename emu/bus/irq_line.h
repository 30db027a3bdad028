#pragma once

#include <functional>
#include <utility>

namespace glassbox::emu {

// A wire into an interrupt controller or a CPU. The receiver keeps the level; an unconnected line does
// nothing.
class IrqLine {
public:
    IrqLine() = default;
    explicit IrqLine(std::function<void(bool)> receiver) : receiver_(std::move(receiver)) {}

    void set(bool level) const {
        if (receiver_) {
            receiver_(level);
        }
    }

private:
    std::function<void(bool)> receiver_;
};

}  // namespace glassbox::emu
