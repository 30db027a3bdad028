// Ehci: the two schedules (chapter 4).

#include <algorithm>

#include "devices/usb/ehci.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kEnd = 1, kAddressBits = ~0x1fU;
enum LinkType : u8 { kIsochronous, kQueueHead, kSplitIsochronous };
// 3.5.3: the token of a transfer.
constexpr u32 kTransactionError = 1 << 3, kBufferError = 1 << 5, kHalted = 1 << 6, kActive = 1 << 7,
              kRetries = 3 << 10, kPageBits = 7 << 12, kInterrupts = 1 << 15, kLengthBits = 0x7fff << 16,
              kToggle = 1U << 31;
constexpr u32 kPageBytes = 4096, kMicroframes = 8, kListEntries = 1024;
constexpr unsigned kLongestList = 256, kMostTransfersAtOnce = 64;

u32 lengthOf(u32 token) { return bitField(token, 16, 15); }

}  // namespace

// It has no doorbell for new transfers, so it polls, and more often while they keep coming.
void Ehci::work() {
    if (!isRunning_) {
        return;
    }
    const u32 before = frameIndex_, index = frameIndex();
    const emu::Nanoseconds elapsed = now() - emu::Nanoseconds{countedAt_};
    frameIndex_ = index;
    countedAt_ += (elapsed - elapsed % kMicroframe).count();
    causes_ |= bitSet(before ^ index, 13) ? kByRollOver : 0;
    briskPolls_ -= briskPolls_ != 0 ? 1 : 0;

    if ((command_ & kPeriodicOn) != 0 && dma().isEnabled()) {
        const u32 frame = index / kMicroframes, passed = (frame - before / kMicroframes) % kListEntries;
        for (u32 behind = std::min(passed, kMicroframes); behind-- > 0;) {
            followPeriodicList(load<u32>(frameList_ + (frame - behind) % kListEntries * sizeof(u32)));
        }
    }
    if ((command_ & kAsyncOn) != 0 && dma().isEnabled()) {
        followAsyncList();
    }
    causes_ |= (command_ & kDoorbell) != 0 ? kByAdvance : 0;
    command_ &= ~kDoorbell;
    driveLine();
    workBy(now() + (briskPolls_ != 0 ? kMicroframe : kFrame));
}

// An interrupt queue has one turn in each frame that lists it, whichever microframes it asks for.
void Ehci::followPeriodicList(u32 link) {
    for (unsigned count = 0; count < kLongestList && (link & kEnd) == 0; ++count) {
        const u32 address = link & kAddressBits, type = bitField(link, 1, 2);
        if (type == kQueueHead) {
            serve(address);
        } else if (type == kIsochronous || type == kSplitIsochronous) {
            failIsochronous(address, type == kSplitIsochronous);
        }
        link = load<u32>(address);
    }
}

// 3.3 and 3.4. No device has an isochronous endpoint, so none answers.
void Ehci::failIsochronous(u32 address, bool isSplit) {
    const u32 active = isSplit ? kActive : 1U << 31, error = isSplit ? kTransactionError : 1U << 28;
    const u32 first = isSplit ? 3 : 1, last = isSplit ? 3 : kMicroframes;
    for (u64 word = first; word <= last; ++word) {
        if (const u32 status = load<u32>(address + word * sizeof(u32)); (status & active) != 0) {
            store(address + word * sizeof(u32), (status & ~active) | error);
            causes_ |= kByError;
        }
    }
}

void Ehci::followAsyncList() {
    constexpr u32 kBriskPolls = 40;
    u32 address = asyncList_;
    unsigned transfers = 0;
    for (unsigned count = 0; count < kLongestList; ++count) {
        for (unsigned own = 0; own < kMostTransfersAtOnce && transfers < kLongestList && serve(address);
             ++own) {
            ++transfers;
        }
        const u32 link = load<u32>(address);
        address = link & kAddressBits;
        if (address == asyncList_ || (link & kEnd) != 0) {
            break;
        }
    }
    if (transfers != 0) {
        briskPolls_ = kBriskPolls;
        endSlice();
    }
}

bool Ehci::serve(u32 address) {
    auto queue = load<QueueHead>(address);
    if ((queue.overlay.token & kHalted) != 0 ||
        ((queue.overlay.token & kActive) == 0 && !fetch(address, queue)) || !execute(queue)) {
        return false;
    }
    store(address + offsetof(QueueHead, overlay), queue.overlay);
    store((queue.current & kAddressBits) + offsetof(Transfer, token),
          std::array{queue.overlay.token, queue.overlay.pages[0]});
    return true;
}

// 4.10.2
bool Ehci::fetch(u32 address, QueueHead& queue) {
    const Transfer& last = queue.overlay;
    const u32 link = lengthOf(last.token) != 0 && (last.alternate & kEnd) == 0 ? last.alternate : last.next;
    if ((link & kEnd) != 0) {
        return false;
    }
    auto transfer = load<Transfer>(link & kAddressBits);
    if ((transfer.token & kActive) == 0) {
        return false;
    }
    if (const bool takesToggle = bitSet(queue.endpoint, 14); !takesToggle) {
        transfer.token = (transfer.token & ~kToggle) | (last.token & kToggle);
    }
    queue.current = link & kAddressBits;
    queue.overlay = transfer;
    store(address + offsetof(QueueHead, current), queue.current);
    store(address + offsetof(QueueHead, overlay), queue.overlay);
    return true;
}

usb::Device* Ehci::find(u8 address) const {
    usb::Device* found = nullptr;
    for (unsigned index = 0; index < kPortCount && found == nullptr; ++index) {
        if ((portStatus_[index] & kPortEnabled) != 0 && ports_[index].device != nullptr) {
            found = ports_[index].device->find(address);
        }
    }
    return found;
}

// 4.10.3: all packets of the overlay. Returns false if the device is not ready.
bool Ehci::execute(QueueHead& queue) {
    constexpr std::array kTokens{Token::Out, Token::In, Token::Setup};
    Transfer& transfer = queue.overlay;
    const u32 length = lengthOf(transfer.token), code = bitField(transfer.token, 8, 2);
    const u32 start = bitField(transfer.token, 12, 3) * kPageBytes + transfer.pages[0] % kPageBytes;
    const auto halt = [&](u32 cause) {
        transfer.token =
            (transfer.token & ~(kActive | (cause == kTransactionError ? kRetries : 0))) | kHalted | cause;
        causes_ |= kByError | ((transfer.token & kInterrupts) != 0 ? kByCompletion : 0);
        return true;
    };
    if (code >= kTokens.size() || (length != 0 && start + length > transfer.pages.size() * kPageBytes)) {
        log().error("the transfer descriptor at {:#x} has the token {:#x}", queue.current, transfer.token);
        return halt(kBufferError);
    }
    usb::Device* device = find(bitField(queue.endpoint, 0, 7));
    if (device == nullptr) {
        return halt(kTransactionError);
    }
    std::vector<u8> data(length);
    const auto forEachPage = [&](u32 bytes, auto visit) {
        for (u32 done = 0, count = 0; done < bytes; done += count) {
            const u32 place = start + done;
            count = std::min(bytes - done, kPageBytes - place % kPageBytes);
            visit((transfer.pages[place / kPageBytes] & -kPageBytes) + place % kPageBytes,
                  std::span{data}.subspan(done, count));
        }
    };
    const bool isIn = kTokens[code] == Token::In;
    forEachPage(isIn ? 0 : length, [this](u32 address, std::span<u8> part) { dma().read(address, part); });
    const Result result = device->transact(kTokens[code], bitField(queue.endpoint, 8, 4), data);
    if (result.handshake != Handshake::Ack) {
        return result.handshake == Handshake::Stall && halt(0);
    }
    forEachPage(isIn ? result.bytes : 0,
                [this](u32 address, std::span<u8> part) { dma().write(address, part); });

    const u32 packetBytes = std::max<u32>(bitField(queue.endpoint, 16, 11), 1), end = start + result.bytes;
    const bool isShort = result.bytes < length;
    const u32 packets =
        result.bytes / packetBytes + (isShort || length == 0 || length % packetBytes != 0 ? 1 : 0);
    transfer.token &= ~(kActive | kPageBits | kLengthBits);
    transfer.token = (transfer.token | end / kPageBytes % 8 << 12 | (length - result.bytes) << 16) ^
                     (packets % 2 * kToggle);
    transfer.pages[0] = (transfer.pages[0] & -kPageBytes) | end % kPageBytes;
    causes_ |= isShort || (transfer.token & kInterrupts) != 0 ? kByCompletion : 0;
    return true;
}

}  // namespace glassbox::devices::usb
