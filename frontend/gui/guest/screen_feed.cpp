#include "frontend/gui/guest/screen_feed.h"

#include <SDL_timer.h>

#include <utility>

namespace glassbox::gui {

std::optional<emu::Frame> ScreenFeed::poll() {
    std::unique_lock lock(delivery_->mutex);
    std::optional<emu::Picture> picture = std::exchange(delivery_->picture, std::nullopt);
    if (const u64 now = SDL_GetTicks64(); !delivery_->isAwaited && now - askedAt_ >= kPeriodMilliseconds) {
        askedAt_ = now;
        delivery_->isAwaited = true;
        mailbox_.post([&display = display_, delivery = delivery_](emu::InputQueue&) {
            emu::Picture taken = display.capture();
            const std::lock_guard delivering(delivery->mutex);
            delivery->picture = std::move(taken);
            delivery->isAwaited = false;
        });
    }
    lock.unlock();
    if (!picture || *picture == shown_) {
        return std::nullopt;
    }
    shown_ = std::move(*picture);
    emu::Frame frame = shown_.render();
    return frame.pixels.empty() ? emu::Frame{1, 1, {0}} : std::move(frame);
}

void ScreenFeed::captureNow() {
    const std::lock_guard lock(delivery_->mutex);
    delivery_->picture = display_.capture();
}

}  // namespace glassbox::gui
