#include "emu/host/mailbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace glassbox::emu {

Mailbox::Mailbox(bool hasTerminal, bool hasTablet)
    : hasTerminal_(hasTerminal), hasTablet_(hasTablet), bell_(eventfd(0, EFD_CLOEXEC)) {
    if (bell_ < 0) {
        throw std::system_error(errno, std::generic_category(), "eventfd");
    }
}

Mailbox::~Mailbox() { ::close(bell_); }

void Mailbox::updateBell() {
    const bool shouldRing = isUrgent_ || isClosed_ || !errands_.empty();
    if (std::exchange(isRinging_, shouldRing) == shouldRing) {
        return;
    }
    if (eventfd_t count = 1; shouldRing) {
        eventfd_write(bell_, count);
    } else {
        eventfd_read(bell_, &count);
    }
}

void Mailbox::post(Errand errand) {
    const std::lock_guard lock(mutex_);
    errands_.push_back(std::move(errand));
    updateBell();
}

void Mailbox::post(Channel channel, std::vector<u8> bytes) {
    post([channel, bytes = std::move(bytes)](InputQueue& inputs) { inputs.push(channel, bytes); });
}

void Mailbox::setUrgent(bool isUrgent) {
    const std::lock_guard lock(mutex_);
    isUrgent_ = isUrgent;
    updateBell();
}

void Mailbox::close() {
    const std::lock_guard lock(mutex_);
    isClosed_ = true;
    updateBell();
}

void Mailbox::deliver(InputQueue& inputs) {
    std::unique_lock lock(mutex_);
    const std::vector<Errand> errands = std::exchange(errands_, {});
    updateBell();
    lock.unlock();
    for (const Errand& errand : errands) {
        errand(inputs);
    }
}

void Mailbox::addOutput(std::span<const u8> bytes, bool isOld) {
    const std::lock_guard lock(mutex_);
    output_.insert(output_.end(), bytes.begin(), bytes.end());
    oldBytes_ = isOld ? output_.size() : oldBytes_;
}

void Mailbox::restartOutput() {
    const std::lock_guard lock(mutex_);
    output_.clear();
    oldBytes_ = 0;
    restarts_ = true;
}

Mailbox::Output Mailbox::takeOutput(std::size_t atMost) {
    const std::lock_guard lock(mutex_);
    const auto end = output_.begin() + std::min(atMost, oldBytes_ != 0 ? oldBytes_ : output_.size());
    Output taken{{output_.begin(), end}, oldBytes_ != 0, std::exchange(restarts_, false)};
    oldBytes_ -= std::min(oldBytes_, taken.bytes.size());
    output_.erase(output_.begin(), end);
    return taken;
}

std::size_t Mailbox::unreadOutput() const {
    const std::lock_guard lock(mutex_);
    return output_.size() + (restarts_ ? 1 : 0);
}

}  // namespace glassbox::emu
