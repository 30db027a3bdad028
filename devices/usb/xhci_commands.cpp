// Xhci: the commands (4.6), and the contexts that they keep.

#include <algorithm>

#include "devices/usb/xhci.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kSlotFlag = 1 << 0, kControlFlag = 1 << 1, kOtherFlags = ~(kSlotFlag | kControlFlag);
constexpr u64 kContextBytes = 32;

// An input context begins with the flags of those to drop and to add, and then has the same as a device's.
u64 inputOf(const Trb& command) { return command.parameter & ~u64{0xf}; }
u64 inputOf(const Trb& command, u64 index) { return inputOf(command) + (1 + index) * kContextBytes; }
u32 withField(u32 word, u32 from, u32 mask) { return (word & ~mask) | (from & mask); }

}  // namespace

void Xhci::serveCommands() {
    constexpr u64 kWorkOfCommand = 64 << 10;
    while (hasCommands_ && canWork()) {
        const std::optional<Fetched> command = fetch(commandRing_);
        if (!command) {
            hasCommands_ = false;
            return;
        }
        u8 slot = 0;
        const Code code = execute(*command, slot);
        if (code != Code::Success) {
            log().error("the command of type {} at {:#x} fails with code {}", command->type(),
                        command->address, static_cast<u8>(code));
        }
        post(Trb::event(Trb::kCommandEvent, command->address, code, 0, u32{slot} << 24));
        workDone_ += kWorkOfCommand;
    }
}

Trb::Code Xhci::execute(const Trb& command, u8& slot) {
    switch (command.type()) {
        case Trb::kNoCommand: return Code::Success;
        case Trb::kEnableSlot: return enableSlot(slot);
        case Trb::kGetBandwidth: return tellBandwidth(command);
        default: break;
    }
    if (command.type() < Trb::kDisableSlot || command.type() > Trb::kResetDevice) {
        return Code::TrbError;
    }
    slot = command.slot();
    if (slot == 0 || slot > kSlotCount || slots_[slot].state == SlotState::Disabled) {
        return Code::SlotNotEnabled;
    }
    switch (command.type()) {
        case Trb::kDisableSlot:
            dropEndpoints(slot, ~0U);
            if (slots_[slot].state != SlotState::Enabled) {
                setState(slot, SlotState::Enabled);
            }
            slots_[slot] = {};
            return Code::Success;
        case Trb::kAddressDevice: return addressDevice(command);
        case Trb::kConfigureEndpoints: return configureEndpoints(command);
        case Trb::kEvaluateContext: return evaluateContext(command);
        case Trb::kResetDevice: return resetDevice(slot);
        default: return controlEndpoint(command);
    }
}

Trb::Code Xhci::enableSlot(u8& slot) {
    const auto* found =
        std::ranges::find(slots_.begin() + 1, slots_.end(), SlotState::Disabled, &Slot::state);
    if (found == slots_.end()) {
        return Code::NoSlots;
    }
    slot = found - slots_.begin();
    slots_[slot].state = SlotState::Enabled;
    return Code::Success;
}

// 4.6.5. A device's address is the number of its slot.
Trb::Code Xhci::addressDevice(const Trb& command) {
    const u8 id = command.slot();
    const bool sendsRequest = !bitSet(command.control, 9);
    const auto flags = load<Context>(inputOf(command)), context = load<Context>(inputOf(command, 0));
    const u32 path = bitField(context[1], 16, 8) << 24 | bitField(context[0], 0, 20);
    usb::Device* device = deviceOn(path);
    if (slots_[id].state > SlotState::Default) {
        return Code::ContextStateError;
    }
    if ((~flags[1] & ~kOtherFlags) != 0 || (path >> 24) - 1 >= portCount()) {
        return Code::ParameterError;
    }
    if (device == nullptr && sendsRequest) {
        return Code::TransactionError;
    }
    if (sendsRequest) {
        device->setAddress(id);
    }
    slots_[id].context = load<u64>(contextTable_ + id * sizeof(u64)) & ~u64{0x3f};
    slots_[id].path = path;
    store(contextOf(id, 0), context);
    setState(id, sendsRequest ? SlotState::Addressed : SlotState::Default);
    addEndpoint(id, 1, load<Context>(inputOf(command, 1)));
    return Code::Success;
}

// 4.6.6. There is always bandwidth enough.
Trb::Code Xhci::configureEndpoints(const Trb& command) {
    const u8 id = command.slot();
    if (slots_[id].state < SlotState::Addressed) {
        return Code::ContextStateError;
    }
    if (const bool deconfigures = bitSet(command.control, 9); deconfigures) {
        dropEndpoints(id, kOtherFlags);
        setState(id, SlotState::Addressed);
        return Code::Success;
    }
    const auto flags = load<Context>(inputOf(command));
    std::vector<std::pair<u8, Context>> added;
    for (u8 index = 2; index < 32; ++index) {
        if (bitSet(flags[1], index)) {
            const Context& context = added.emplace_back(index, load<Context>(inputOf(command, index))).second;
            const bool hasType = bitField(context[1], 3, 3) != 0,
                       hasStreams = bitField(context[0], 10, 5) != 0;
            if (!hasType || hasStreams) {
                return Code::ParameterError;
            }
        }
    }
    dropEndpoints(id, flags[0] & kOtherFlags);
    for (const auto& [index, context] : added) {
        addEndpoint(id, index, context);
    }
    if ((flags[1] & kSlotFlag) != 0) {
        constexpr u32 kEntriesAndHub = 0xfe00'0000, kPortsOfHub = 0xff00'0000;
        const auto given = load<Context>(inputOf(command, 0));
        auto context = load<Context>(contextOf(id, 0));
        context[0] = withField(context[0], given[0], kEntriesAndHub);
        context[1] = withField(context[1], given[1], kPortsOfHub);
        store(contextOf(id, 0), context);
    }
    setState(id, std::ranges::count(endpoints_, id, &Endpoint::slot) > 1 ? SlotState::Configured
                                                                         : SlotState::Addressed);
    return Code::Success;
}

// 4.6.7 and 6.2.2.3
Trb::Code Xhci::evaluateContext(const Trb& command) {
    const u8 id = command.slot();
    if (slots_[id].state < SlotState::Default) {
        return Code::ContextStateError;
    }
    const u32 added = load<Context>(inputOf(command))[1];
    const auto copy = [&](u64 index, u64 word, u32 mask) {
        if (bitSet(added, index)) {
            const u64 place = contextOf(id, index) + word * sizeof(u32);
            store(place, withField(load<u32>(place), load<Context>(inputOf(command, index))[word], mask));
        }
    };
    copy(0, 1, 0x0000'ffff);  // The exit latency
    copy(0, 2, 0xffc0'0000);  // The interrupter
    copy(1, 1, 0xffff'0000);  // The size of a control packet
    return Code::Success;
}

// 4.6.11
Trb::Code Xhci::resetDevice(u8 slot) {
    if (slots_[slot].state < SlotState::Addressed) {
        return Code::ContextStateError;
    }
    dropEndpoints(slot, kOtherFlags);
    store(contextOf(slot, 0), withField(load<u32>(contextOf(slot, 0)), 1 << 27, 0xf800'0000));
    setState(slot, SlotState::Default);
    return Code::Success;
}

// 4.6.8 to 4.6.10
Trb::Code Xhci::controlEndpoint(const Trb& command) {
    using enum EndpointState;
    Endpoint* endpoint = endpointAt(command.slot(), command.endpoint());
    const EndpointState state = endpoint != nullptr ? endpoint->state : Disabled;
    if (command.type() == Trb::kStopEndpoint && state == Running) {
        stop(*endpoint);
    } else if (command.type() == Trb::kSetDequeue && (state == Stopped || state == Error)) {
        endpoint->dequeue = command.parameter & ~u64{0xe};
        endpoint->moved = 0;
    } else if (command.type() != Trb::kResetEndpoint || state != Halted) {
        return Code::ContextStateError;
    }
    setState(*endpoint, Stopped);
    return Code::Success;
}

// 4.6.15: the percentage that is left on each port.
Trb::Code Xhci::tellBandwidth(const Trb& command) {
    constexpr u8 kForPeriodicUse = 80;
    Bytes context(1 + portCount(), kForPeriodicUse);
    context[0] = 0;
    dma().write(inputOf(command), context);
    return Code::Success;
}

void Xhci::setState(u8 slot, SlotState state) {
    slots_[slot].state = state;
    store(contextOf(slot, 0) + 3 * sizeof(u32),
          (static_cast<u32>(state) - 1) << 27 | (state >= SlotState::Addressed ? slot : 0));
}

// The dequeue pointer in a context is only kept up when the state changes.
void Xhci::setState(Endpoint& endpoint, EndpointState state) {
    const u64 context = contextOf(endpoint.slot, endpoint.index);
    endpoint.state = state;
    endpoint.isRung = 0;
    store(context, withField(load<u32>(context), static_cast<u8>(state), 7));
    store(context + 2 * sizeof(u32), endpoint.dequeue);
}

Xhci::Endpoint* Xhci::endpointAt(unsigned slot, unsigned index) {
    const auto found = std::ranges::find_if(
        endpoints_, [&](const Endpoint& each) { return each.slot == slot && each.index == index; });
    return found != endpoints_.end() ? &*found : nullptr;
}

void Xhci::addEndpoint(u8 slot, u8 index, const Context& context) {
    const bool isPeriodic = bitSet(context[1], 3);
    dropEndpoints(slot, 1U << index);
    endpoints_.push_back({.dequeue = (u64{context[3]} << 32 | context[2]) & ~u64{0xe},
                          .microframes = isPeriodic ? 1U << bitField(context[0], 16, 4) : 0,
                          .slot = slot,
                          .index = index});
    store(contextOf(slot, index), context);
    setState(endpoints_.back(), EndpointState::Running);
}

void Xhci::dropEndpoints(u8 slot, u32 indices) {
    for (Endpoint& endpoint : endpoints_) {
        if (endpoint.slot == slot && bitSet(indices, endpoint.index)) {
            setState(endpoint, EndpointState::Disabled);
        }
    }
    std::erase_if(endpoints_, [](const Endpoint& each) { return each.state == EndpointState::Disabled; });
}

}  // namespace glassbox::devices::usb
