#pragma once

#include <memory>
#include <optional>

#include "emu/host/mailbox.h"
#include "emu/io/display.h"

namespace glassbox::gui {

// Brings the guest's screen to the window's thread. The machine's thread only copies it.
class ScreenFeed {
public:
    static constexpr unsigned kPeriodMilliseconds = 25;

    ScreenFeed(const emu::Display& display, emu::Mailbox& mailbox) : display_(display), mailbox_(mailbox) {}

    // For a running machine: the frame that was asked for last time, if it is new. It asks for the next.
    std::optional<emu::Frame> poll();
    // For a caller that holds the machine. The next poll() gives it.
    void captureNow();

private:
    struct Delivery {
        std::mutex mutex;
        std::optional<emu::Picture> picture;
        bool isAwaited = false;
    };

    const emu::Display& display_;
    emu::Mailbox& mailbox_;
    std::shared_ptr<Delivery> delivery_ = std::make_shared<Delivery>();  // An errand may outlive the feed.
    emu::Picture shown_;
    u64 askedAt_ = 0;
};

}  // namespace glassbox::gui
