#include "devices/virtio/function.h"

#include <algorithm>

namespace glassbox::devices::virtio {

namespace {
constexpr u8 kDriverOk = 4, kFeaturesOk = 8, kNeedsReset = 64;  // 2.1
constexpr u32 kUsedBuffer = 1, kConfigurationChange = 2;
}  // namespace

void Function::restart() {
    std::ranges::fill(queues_, Queue{});
    driverFeatures_ = status_ = 0;
    acknowledge(interruptCauses_);
}

void Function::visitState(emu::StateVisitor& v) {
    v("status", status_)("driverFeatures", driverFeatures_)("interruptCauses", interruptCauses_);
    for (unsigned index = 0; index < queues_.size(); ++index) {
        v(fmt::format("queue{}", index), queues_[index]);
    }
}

void Function::setStatus(u8 status, bool isLegacy) {
    if (status == 0) {
        return restart();
    }
    const bool acceptsFeatures = (driverFeatures_ & ~offeredFeatures(isLegacy)) == 0;  // 2.2.2
    const bool starts = (status & ~status_ & kDriverOk) != 0;
    status_ = (status_ & kNeedsReset) | (status & ~kNeedsReset & ~(acceptsFeatures ? 0 : kFeaturesOk));
    // The driver may have filled its queues already.
    for (unsigned index = 0; starts && index < queues_.size(); ++index) {
        if (isRunning(index)) {
            onNotify(index);
        }
    }
}

void Function::configure(u64 offset, u8 /*value*/) {
    log().error("byte {} of the configuration cannot be written", offset);
}

void Function::acknowledge(u32 causes) {
    interruptCauses_ &= ~causes;
    irq_.set(interruptCauses_ != 0);
}

void Function::interrupt(u32 causes) {
    interruptCauses_ |= causes;
    irq_.set(interruptCauses_ != 0);
}

// 3.1.2: legacy drivers use the device before they set DRIVER_OK, and some never make it a bus master.
bool Function::isRunning(unsigned index) const {
    const Queue& queue = queues_[index];
    const bool isDriven = queue.pageNumber != 0 || ((status_ & kDriverOk) != 0 && dma_.isEnabled());
    return queue.isReady && isDriven && (status_ & kNeedsReset) == 0;
}

void Function::notify(u32 index) {
    if (index >= queues_.size() || !isRunning(index)) {
        return log().error("queue {} is notified, but is not running", index);
    }
    onNotify(index);
}

bool Function::drain(unsigned index) {
    if (!isRunning(index)) {
        return false;
    }
    Queue& queue = queues_[index];
    try {
        // It is counted once, since a reply that lands on the ring could keep the queue full for ever.
        unsigned left = queue.waiting(dma_);
        for (; left != 0 && isReadyFor(index); --left) {
            afterWork_();
            const Chain chain = queue.take(dma_, hasAccepted(kIndirect));
            if (queue.giveBack(dma_, chain, serve(index, chain))) {
                interrupt(kUsedBuffer);
            }
        }
        return left != 0;
    } catch (const DriverError& error) {  // 2.1.2
        log().error("queue {}: {}", index, error.what());
        status_ |= kNeedsReset;
        interrupt((status_ & kDriverOk) != 0 ? kConfigurationChange : 0);
        return false;
    }
}

}  // namespace glassbox::devices::virtio
