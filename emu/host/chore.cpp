#include "emu/host/chore.h"

#include <utility>

#include "emu/base/without_signals.h"

namespace glassbox::emu {

void Chore::request() {
    const std::lock_guard lock{mutex_};
    if (!thread_.joinable()) {
        const WithoutSignals blocked;
        thread_ = std::jthread{[this](const std::stop_token& token) { run(token); }};
    }
    if (!std::exchange(isRequested_, true)) {
        requested_.notify_one();
    }
}

void Chore::run(const std::stop_token& token) {
    std::unique_lock lock{mutex_};
    while (requested_.wait(lock, token, [this] { return isRequested_; }) &&
           !requested_.wait_for(lock, token, delay_, [&] { return token.stop_requested(); })) {
        isRequested_ = false;
        lock.unlock();
        const bool hasMore = work_();
        lock.lock();
        isRequested_ |= hasMore;
    }
}

}  // namespace glassbox::emu
