#include "emu/bus/ports.h"

#include <algorithm>

namespace glassbox::emu {

Ports::WindowId Ports::add(const Window& window) {
    windows_.push_back(window);
    return static_cast<WindowId>(windows_.size() - 1);
}

const Ports::Window* Ports::find(u16 port) const {
    const auto found = std::ranges::find_if(
        windows_, [&](const Window& window) { return port - window.base < window.count; });
    return found == windows_.end() ? nullptr : &*found;
}

AccessCost Ports::costOf(u16 port, bool isStore) const {
    const Window* window = find(port);
    return window != nullptr ? window->target->costOf(port - window->base + window->offset, isStore)
                             : AccessCost::overBus(isStore);
}

u64 Ports::read(u16 port, unsigned bytes) {
    const Window* window = find(port);
    if (window != nullptr && bytes <= window->widest) {
        return window->target->read(port - window->base + window->offset, bytes) & lowMask(8 * bytes);
    }
    if (bytes == 1) {
        unanswered_(port, false);
        return 0xff;
    }
    const unsigned half = bytes / 2;
    const u64 low = read(port, half);
    return low | read(port + half, half) << (8 * half);
}

void Ports::write(u16 port, unsigned bytes, u64 value) {
    const Window* window = find(port);
    if (window != nullptr && bytes <= window->widest) {
        window->target->write(port - window->base + window->offset, bytes, value & lowMask(8 * bytes));
    } else if (bytes == 1) {
        unanswered_(port, true);
    } else {
        const unsigned half = bytes / 2;
        write(port, half, value);
        write(port + half, half, value >> (8 * half));
    }
}

}  // namespace glassbox::emu
