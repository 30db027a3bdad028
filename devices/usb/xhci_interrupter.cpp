#include "devices/usb/xhci_interrupter.h"

#include <fmt/core.h>

#include <bit>

#include "devices/bytes.h"
#include "devices/words.h"

namespace glassbox::devices::usb {

namespace {

enum Word : u8 { kManagement, kModeration, kTableSize, kTable = 4, kTableHigh, kDequeue, kDequeueHigh };
constexpr u32 kPending = 1 << 0, kEnabled = 1 << 1;
constexpr u64 kHandlerBusy = 1 << 3, kPointerBits = ~u64{0xf}, kTableBits = ~u64{0x3f};
constexpr u64 kTableEntryBytes = 16;
constexpr std::size_t kLongestBacklog = 8192;  // More than one transfer can cause.

std::array<u8, kTableEntryBytes> entryAt(const emu::DmaPort& dma, u64 table, u32 segment) {
    std::array<u8, kTableEntryBytes> entry{};
    dma.read(table + segment * kTableEntryBytes, entry);
    return entry;
}

}  // namespace

u32 Interrupter::word(unsigned index) const {
    switch (index) {
        case kManagement: return management_;
        case kModeration: return moderation_;
        case kTableSize: return segments_;
        case kTable:
        case kTableHigh: return halfOf(table_, index - kTable);
        case kDequeue:
        case kDequeueHigh: return halfOf(dequeue_, index - kDequeue);
        default: return 0;
    }
}

void Interrupter::setWord(const emu::DmaPort& dma, unsigned index, u32 value) {
    switch (index) {
        case kManagement: management_ = (management_ & kPending & ~value) | (value & kEnabled); break;
        case kModeration: moderation_ = value & 0xffff; break;
        case kTableSize: segments_ = value & 0xffff; break;
        case kTable:
        case kTableHigh:
            table_ = withHalf(table_, index - kTable, value) & kTableBits;
            enqueue_ = {};
            backlog_.clear();
            break;
        case kDequeue:
        case kDequeueHigh: {
            const u64 wasBusy = dequeue_ & kHandlerBusy;
            const bool isDone = index == kDequeue && (value & kHandlerBusy) != 0;
            dequeue_ = (withHalf(dequeue_, index - kDequeue, value) & ~kHandlerBusy) | (isDone ? 0 : wasBusy);
            drain(dma);
            // 4.17.2: events that the handler has left behind interrupt again.
            if (isDone && wasBusy != 0 && segments_ != 0 &&
                (dequeue_ & kPointerBits) != addressOf(dma, enqueue_)) {
                raise();
            }
            break;
        }
        default: break;
    }
}

u64 Interrupter::addressOf(const emu::DmaPort& dma, const Place& place) const {
    return (littleEndian(entryAt(dma, table_, place.segment), 0, 8) & kPointerBits) +
           place.index * sizeof(Trb);
}

Interrupter::Place Interrupter::after(const emu::DmaPort& dma, Place place) const {
    if (++place.index < littleEndian(entryAt(dma, table_, place.segment), 8, 2)) {
        return place;
    }
    return place.segment + 1 < segments_ ? Place{place.segment + 1, 0, place.cycle}
                                         : Place{0, 0, place.cycle ^ 1};
}

void Interrupter::post(const emu::DmaPort& dma, const Trb& event) {
    if (segments_ != 0 && backlog_.size() < kLongestBacklog) {
        backlog_.push_back(event);
        drain(dma);
    }
}

// The last free place tells the driver that the ring is full. That is told once, or a driver that frees one
// place at a time would hear nothing else.
void Interrupter::drain(const emu::DmaPort& dma) {
    const u64 end = dequeue_ & kPointerBits;
    auto waiting = backlog_.begin();
    while (waiting != backlog_.end()) {
        const Place next = after(dma, enqueue_);
        if (addressOf(dma, next) == end) {
            break;
        }
        const bool tells =
            addressOf(dma, after(dma, next)) == end && !std::exchange(hasToldOfFullRing_, true);
        Trb event = tells ? Trb::event(Trb::kControllerEvent, 0, Trb::Code::EventRingFull) : *waiting++;
        event.control = (event.control & ~1U) | (enqueue_.cycle & 1);
        dma.write(addressOf(dma, enqueue_), std::bit_cast<std::array<u8, sizeof(Trb)>>(event));
        enqueue_ = next;
        raise();
    }
    backlog_.erase(backlog_.begin(), waiting);
    hasToldOfFullRing_ &= isBlocked();
}

void Interrupter::raise() {
    if ((dequeue_ & kHandlerBusy) == 0) {
        dequeue_ |= kHandlerBusy;
        management_ |= kPending;
        hasNews_ = true;
    }
}

std::vector<std::string> Interrupter::describe() const {
    if (segments_ == 0) {
        return {};
    }
    return {fmt::format("{:#x}", table_), fmt::format("{:#x}", dequeue_ & kPointerBits),
            fmt::format("entry {} of segment {}", enqueue_.index, enqueue_.segment),
            joinWords({isEnabled() ? "enabled" : "disabled", wordIf(isPending(), "pending"),
                       wordIf((dequeue_ & kHandlerBusy) != 0, "waits for EHB to be cleared"),
                       wordIf(isBlocked(), "its ring is full")})};
}

void Interrupter::visitState(emu::StateVisitor& v) {
    v("management", management_)("moderation", moderation_)("segments", segments_)("table", table_);
    v("dequeue", dequeue_)("enqueue", enqueue_)("backlog", backlog_)("hasToldOfFullRing", hasToldOfFullRing_);
}

}  // namespace glassbox::devices::usb
