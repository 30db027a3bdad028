// Xhci: the rings of transfers (4.9 to 4.11).

#include <algorithm>

#include "devices/storage/block_store.h"
#include "devices/usb/xhci.h"
#include "devices/virtio/queue.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kTogglesCycle = 1 << 1, kInterruptsIfShort = 1 << 2, kChained = 1 << 4, kInterrupts = 1 << 5,
              kHoldsItsData = 1 << 6, kIsIn = 1 << 16;
constexpr u32 kHasEventData = 1 << 2;  // In an event.
constexpr std::size_t kMostTrbs = 4096;
constexpr u64 kWorkOfTrb = 256;  // As if it were so many bytes.

bool isStage(const Trb& trb) { return trb.type() >= Trb::kSetup && trb.type() <= Trb::kStatus; }
u32 lengthOf(const Trb& trb) {
    return trb.type() <= Trb::kIsochronous && trb.type() != Trb::kStatus ? bitField(trb.status, 0, 17) : 0;
}

}  // namespace

std::optional<Xhci::Fetched> Xhci::fetch(u64& place) {
    constexpr unsigned kMostLinks = 32;
    for (unsigned links = 0; links < kMostLinks; ++links) {
        const u64 address = place & ~u64{0xf};
        const auto trb = load<Trb>(address);
        if (trb.control % 2 != place % 2) {
            return std::nullopt;
        }
        workDone_ += kWorkOfTrb;
        if (trb.type() != Trb::kLink) {
            place += sizeof(Trb);
            return Fetched{trb, address};
        }
        place = (trb.parameter & ~u64{0xf}) | (place % 2 ^ ((trb.control & kTogglesCycle) != 0 ? 1 : 0));
    }
    log().error("the links of a ring loop at {:#x}", place);
    return std::nullopt;
}

// Each stage of a control transfer is a descriptor of its own. Empty until the driver has handed over all.
std::optional<Xhci::Transfer> Xhci::gather(const Endpoint& endpoint) {
    Transfer transfer{.end = endpoint.dequeue};
    for (u64 place = transfer.end; transfer.trbs.size() <= kMostTrbs;) {
        const std::optional<Fetched> trb = fetch(place);
        if (!trb) {
            return std::nullopt;
        }
        if (!transfer.trbs.empty() && isStage(*trb)) {
            break;
        }
        transfer.trbs.push_back(*trb);
        transfer.end = place;
        if ((trb->control & kChained) == 0) {
            break;
        }
    }
    return transfer;
}

// After an error the dequeue pointer stays at the transfer that has failed.
void Xhci::serve(Endpoint& endpoint) {
    while (endpoint.isRung != 0 && canWork()) {
        if (const emu::Nanoseconds due{endpoint.dueAt}; due > now()) {
            return schedule(due);
        }
        const std::optional<Transfer> transfer = gather(endpoint);
        if (!transfer) {
            endpoint.isRung = 0;
            return;
        }
        const std::optional<Code> code = perform(endpoint, *transfer);
        if (!code) {
            return;
        }
        report(endpoint, *transfer, *code);
        endpoint.moved = 0;
        endpoint.dueAt = endpoint.microframes != 0 ? (now() + endpoint.microframes * kMicroframe).count() : 0;
        if (code == Code::Success || code == Code::ShortPacket) {
            endpoint.dequeue = transfer->end;
        } else {
            setState(endpoint, code == Code::TrbError ? EndpointState::Error : EndpointState::Halted);
        }
    }
}

std::optional<Trb::Code> Xhci::perform(Endpoint& endpoint, const Transfer& transfer) {
    const Trb& first = transfer.trbs.front();
    const bool isIn = isStage(first) ? (first.control & kIsIn) != 0 : endpoint.index % 2 != 0;
    const Token token = first.type() == Trb::kSetup ? Token::Setup : isIn ? Token::In : Token::Out;
    const bool isImmediate = (first.control & kHoldsItsData) != 0 && lengthOf(first) != 0;
    virtio::Buffers memory{dma()};
    for (const Trb& trb : transfer.trbs) {
        if (trb.type() < Trb::kNormal || trb.type() > Trb::kNoTransfer) {
            return Code::TrbError;
        }
        if (lengthOf(trb) != 0 && !isImmediate &&
            !dma().isRam(trb.parameter, lengthOf(trb), token == Token::In)) {
            return Code::BufferError;
        }
        memory.add(trb.parameter, lengthOf(trb));
    }
    if (transfer.trbs.size() > kMostTrbs ||
        (isImmediate && (token == Token::In || memory.size() > sizeof(u64)))) {
        return Code::TrbError;
    }
    if (std::ranges::all_of(transfer.trbs, [](const Trb& trb) { return trb.type() >= Trb::kEventData; })) {
        return Code::Success;
    }
    usb::Device* device = deviceOn(slots_[endpoint.slot].path);
    if (device == nullptr) {
        return Code::TransactionError;
    }
    scratch_.resize(BlockStore::kPartBytes);
    endpoint.moved = std::min(endpoint.moved, memory.size());  // The driver may have changed the ring.
    do {
        const std::span part =
            std::span{scratch_}.first(std::min(memory.size() - endpoint.moved, scratch_.size()));
        if (isImmediate) {
            storeLittleEndian(part, 0, part.size(), first.parameter);
        } else if (token != Token::In) {
            memory.read(endpoint.moved, part);
        }
        const Result result = device->transact(token, endpoint.index / 2, part);
        if (result.handshake != Handshake::Ack) {
            return result.handshake == Handshake::Stall ? std::optional{Code::Stall} : std::nullopt;
        }
        if (token == Token::In) {
            memory.write(endpoint.moved, part.first(result.bytes));
        }
        endpoint.moved += result.bytes;
        workDone_ += result.bytes;
        if (result.bytes < part.size()) {
            return Code::ShortPacket;
        }
    } while (endpoint.moved < memory.size());
    return Code::Success;
}

// 4.10.1: each TRB that was done tells of that if it asks to. An error is told at the one where it struck. A
// short packet is told there or at the next that asks, and also by each Event Data TRB after it.
void Xhci::report(const Endpoint& endpoint, const Transfer& transfer, Code code) {
    const u32 source = u32{endpoint.slot} << 24 | u32{endpoint.index} << 16;
    u64 left = endpoint.moved, sinceEventData = 0;
    bool hasEnded = false, hasToldOfEnd = false;
    for (const Fetched& trb : transfer.trbs) {
        const u32 length = lengthOf(trb), moved = std::min<u64>(left, length);
        const auto tell = [&](u64 parameter, Code told, u32 bytes, u32 flags = 0) {
            post(Trb::event(Trb::kTransferEvent, parameter, told, bytes, source | flags), trb.status >> 22);
        };
        left -= moved;
        sinceEventData += moved;
        const bool hasFailed = code != Code::Success && code != Code::ShortPacket;
        if (hasFailed && (moved < length || endpoint.moved == 0 || &trb == &transfer.trbs.back())) {
            return tell(trb.address, code, length - moved);
        }
        const bool endsHere = !hasEnded && moved < length;
        hasEnded |= endsHere;
        const Code told = hasEnded ? Code::ShortPacket : Code::Success;
        if (trb.type() == Trb::kEventData) {
            if ((trb.control & kInterrupts) != 0) {
                tell(trb.parameter, told, sinceEventData, kHasEventData);
            }
            sinceEventData = 0;
        } else if ((trb.control & (kInterrupts | (endsHere ? kInterruptsIfShort : 0))) != 0 &&
                   !hasToldOfEnd) {
            tell(trb.address, told, length - moved);
            hasToldOfEnd = hasEnded;
        }
    }
}

// 4.6.9: it tells how far the transfer in hand has come.
void Xhci::stop(Endpoint& endpoint) {
    if (const std::optional<Transfer> transfer = endpoint.isRung != 0 ? gather(endpoint) : std::nullopt) {
        report(endpoint, *transfer, Code::Stopped);
    }
}

}  // namespace glassbox::devices::usb
