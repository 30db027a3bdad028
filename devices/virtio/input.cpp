#include "devices/virtio/input.h"

#include <algorithm>
#include <utility>

#include "devices/ps2/linux_keys.h"

namespace glassbox::devices::virtio {

namespace {

constexpr unsigned kEventQueue = 0;
constexpr std::size_t kMostWaitingEvents = 1024;
constexpr u8 kName = 0x01, kIds = 0x03, kEventBits = 0x11, kAxisInfo = 0x12;  // 5.8.4
constexpr u16 kVirtualBus = 6, kVendor = 0x0627;
constexpr u32 kAxisEnd = 0x7fff;

constexpr u8 kExtended = 0xe0, kPausePrefix = 0xe1, kRelease = 0x80;
constexpr std::array<u16, 3> kButtons{BTN_LEFT, BTN_RIGHT, BTN_MIDDLE};
constexpr std::size_t kMouseBytes = 4, kTabletBytes = 6;

// As struct virtio_input_event lies in memory.
constexpr u64 packed(u16 type, u16 code, i32 value) {
    return type | u64{code} << 16 | static_cast<u64>(value) << 32;
}

using EventList = std::vector<std::pair<u16, u16>>;

// With EV_REP the guest repeats keys itself.
EventList keyboardEvents() {
    EventList events{{EV_KEY, KEY_PAUSE},
                     {EV_REP, REP_DELAY},
                     {EV_LED, LED_NUML},
                     {EV_LED, LED_CAPSL},
                     {EV_LED, LED_SCROLLL}};
    for (u16 key = KEY_ESC; key <= KEY_F12; ++key) {
        events.emplace_back(EV_KEY, key);
    }
    for (const auto& row : kExtendedKeys) {
        events.emplace_back(EV_KEY, row.second);
    }
    return events;
}

EventList pointerEvents(u16 axisType) {
    static_assert(ABS_X == REL_X && ABS_Y == REL_Y);
    EventList events{{axisType, ABS_X}, {axisType, ABS_Y}, {EV_REL, REL_WHEEL}};
    for (const u16 button : kButtons) {
        events.emplace_back(EV_KEY, button);
    }
    return events;
}

}  // namespace

Input::Input(emu::Bus& bus, emu::InputQueue& inputs, emu::Channel channel, std::size_t unitBytes,
             Description description)
    : Function(bus, Id::Input, 2), description_(std::move(description)) {
    inputs.onArrival(channel, [this, &inputs, channel, unitBytes] {
        while (inputs.waiting(channel) >= unitBytes) {
            decode(inputs.take(channel, unitBytes));
        }
        drain(kEventQueue);
    });
}

Bytes Input::selection() const {
    const u8 detail = selector_[1];
    Bytes bytes;
    switch (selector_[0]) {
        case kName: return bytes.text(description_.name);
        case kIds: return bytes.le(2, kVirtualBus).le(2, kVendor).le(2, description_.product).le(2, 1);
        case kAxisInfo:
            return std::ranges::count(description_.events, std::pair<u16, u16>{EV_ABS, detail}) == 0
                       ? bytes
                       : bytes.le(4, 0).le(4, kAxisEnd).zeros(12);
        case kEventBits:
            for (const auto& [type, code] : description_.events) {
                if (type == detail) {
                    bytes.resize(std::max<u64>(bytes.size(), code / 8 + 1));
                    bytes[code / 8] |= 1 << code % 8;
                }
            }
            return bytes;
        default: return bytes;
    }
}

Bytes Input::configuration() const {
    const Bytes selected = selection();
    return Bytes{}.add(selector_).le(1, selected.size()).zeros(5).add(selected);
}

void Input::configure(u64 offset, u8 value) {
    if (offset >= selector_.size()) {
        return Function::configure(offset, value);
    }
    selector_[offset] = value;
}

void Input::restart() {
    Function::restart();
    selector_ = {};
    events_.clear();
}

void Input::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("selector", selector_)("events", events_);
}

void Input::report(u16 type, u16 code, i32 value) {
    if (isRunning(kEventQueue)) {
        events_.push_back(packed(type, code, value));
    }
}

// 5.8.6.2: an update for which there is no room is dropped whole.
void Input::synchronise() {
    constexpr u64 kEndOfUpdate = packed(EV_SYN, SYN_REPORT, 0);
    if (events_.size() < kMostWaitingEvents) {
        report(EV_SYN, SYN_REPORT, 0);
    } else {
        events_.erase(std::find(events_.rbegin(), events_.rend(), kEndOfUpdate).base(), events_.end());
    }
}

bool Input::isReadyFor(unsigned index) const { return index != kEventQueue || !events_.empty(); }

// The other queue sets the lights, which nothing shows.
u32 Input::serve(unsigned index, const Chain& chain) {
    if (index != kEventQueue) {
        return 0;
    }
    chain.writable.write(0, Bytes{}.le(sizeof(u64), events_.front()));
    events_.erase(events_.begin());
    return sizeof(u64);
}

KeyboardInput::KeyboardInput(emu::Bus& bus, emu::InputQueue& inputs)
    : Input(bus, inputs, emu::channel::kKeyboard, 1, {"Glassbox Virtio Keyboard", 1, keyboardEvents()}) {}

void KeyboardInput::visitState(emu::StateVisitor& v) {
    Input::visitState(v);
    v("translator", translator_)("prefix", prefix_);
}

// Pause is its prefix, then Ctrl, then Num Lock.
void KeyboardInput::decode(std::span<const u8> unit) {
    const std::optional<u8> code = translator_.translate(unit[0]);
    if (code && (*code == kExtended || *code == kPausePrefix)) {
        prefix_ = *code;
        return;
    }
    u16 key = code.value_or(0) & ~kRelease;
    if (!code || (prefix_ == kPausePrefix && key == KEY_LEFTCTRL)) {
        return;
    }
    if (const u8 prefix = std::exchange(prefix_, 0); prefix == kPausePrefix) {
        key = KEY_PAUSE;
    } else if (prefix == kExtended) {
        const auto* row = std::ranges::find(kExtendedKeys, key, &std::pair<u8, u16>::first);
        key = row != kExtendedKeys.end() ? row->second : KEY_RESERVED;
    } else if (key > KEY_F12) {
        key = KEY_RESERVED;
    }
    if (key != KEY_RESERVED) {
        report(EV_KEY, key, (*code & kRelease) == 0 ? 1 : 0);
        synchronise();
    }
}

PointerInput::PointerInput(emu::Bus& bus, emu::InputQueue& inputs, emu::Channel channel)
    : Input(bus, inputs, channel, channel == emu::channel::kPointer ? kTabletBytes : kMouseBytes,
            channel == emu::channel::kPointer
                ? Description{"Glassbox Virtio Tablet", 3, pointerEvents(EV_ABS)}
                : Description{"Glassbox Virtio Mouse", 2, pointerEvents(EV_REL)}),
      isTablet_(channel == emu::channel::kPointer) {}

void PointerInput::restart() {
    Input::restart();
    buttons_ = 0;
}

void PointerInput::visitState(emu::StateVisitor& v) {
    Input::visitState(v);
    v("buttons", buttons_);
}

// In both channels the wheel counts towards the user, and a mouse's y counts up.
void PointerInput::decode(std::span<const u8> unit) {
    if (isTablet_) {
        report(EV_ABS, ABS_X, littleEndian(unit, 2, 2));
        report(EV_ABS, ABS_Y, littleEndian(unit, 4, 2));
    } else {
        report(EV_REL, REL_X, signExtend(unit[1], 8));
        report(EV_REL, REL_Y, -signExtend(unit[2], 8));
    }
    if (const u8 wheel = unit[isTablet_ ? 1 : 3]; wheel != 0) {
        report(EV_REL, REL_WHEEL, -signExtend(wheel, 8));
    }
    const u8 changed = std::exchange(buttons_, unit[0]) ^ unit[0];
    for (unsigned index = 0; index < kButtons.size(); ++index) {
        if (bitSet(changed, index)) {
            report(EV_KEY, kButtons[index], bitField(buttons_, index, 1));
        }
    }
    synchronise();
}

}  // namespace glassbox::devices::virtio
