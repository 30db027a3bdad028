#include "devices/usb/hid.h"

#include <algorithm>
#include <utility>

#include "emu/io/keys.h"

namespace glassbox::devices::usb {

namespace {

constexpr u8 kHidDescriptor = 0x21, kReportDescriptor = 0x22;
constexpr u8 kFirstKey = 4, kPause = 0x48, kFirstModifier = 0xe0;  // Usages

// Appendix B.1, with all usages of keys.
Bytes keyboardReports() {
    Bytes items{0x05, 0x01, 0x09, 0x06, 0xa1, 0x01};
    items.add(
        {0x05, 0x07, 0x19, 0xe0, 0x29, 0xe7, 0x15, 0, 0x25, 1, 0x75, 1, 0x95, 8, 0x81, 0x02});  // Modifiers
    items.add({0x95, 1, 0x75, 8, 0x81, 0x01});
    items.add({0x95, 5, 0x75, 1, 0x05, 0x08, 0x19, 1, 0x29, 5, 0x91, 0x02, 0x95, 1, 0x75, 3, 0x91,
               0x01});  // Lights
    return items.add(
        {0x95, 6, 0x75, 8, 0x15, 0, 0x26, 0xff, 0, 0x05, 0x07, 0x19, 0, 0x29, 0xff, 0x81, 0x00, 0xc0});
}

// Appendix B.2, with a wheel.
Bytes pointerReports(bool isTablet) {
    const Bytes signedByte{0x15, 0x81, 0x25, 0x7f, 0x75, 8};
    Bytes items{0x05, 0x01, 0x09, 0x02, 0xa1, 0x01, 0x09, 0x01, 0xa1, 0x00};
    items.add({0x05, 0x09, 0x19, 1, 0x29, 3, 0x15, 0, 0x25, 1, 0x95, 3, 0x75, 1, 0x81, 0x02});  // Buttons
    items.add({0x95, 1, 0x75, 5, 0x81, 0x01});
    items.add({0x05, 0x01, 0x09, 0x30, 0x09, 0x31, 0x95, 2});  // X and Y
    if (isTablet) {
        items.add({0x15, 0, 0x26, 0xff, 0x7f, 0x75, 16, 0x81, 0x02});
    } else {
        items.add(signedByte).add({0x81, 0x06});
    }
    return items.add({0x09, 0x38, 0x95, 1}).add(signedByte).add({0x81, 0x06, 0xc0, 0xc0});
}

Bytes hidDescriptor(const Bytes& reports) {
    return Bytes{9, kHidDescriptor, 0x11, 0x01, 0, 1, kReportDescriptor}.le(2, reports.size());
}

// Zero if no key has it.
u8 usageOf(u16 scanCode) {
    const auto usageIn = [scanCode](std::span<const emu::Key> keys, u8 first) -> u8 {
        const auto key = std::ranges::find(keys, scanCode, &emu::Key::code);
        return key != keys.end() && scanCode != 0 ? first + (key - keys.begin()) : 0;
    };
    return std::max(usageIn(emu::kKeys, kFirstKey), usageIn(emu::kModifierKeys, kFirstModifier));
}

}  // namespace

Hid::Hid(emu::Clock& clock, emu::InputQueue& inputs, Kind kind, const Options& options)
    : Device({.vendor = 0x0627,
              .product = 0x0001,
              .name = kind.name,
              .serial = options.serial,
              .fastest = options.fastest,
              .interfaceClass = {3, kind.bootProtocol != 0 ? u8{1} : u8{0}, kind.bootProtocol},
              .endpoints = {{kIn | 1, kind.reportBytes, 8}},
              .classDescriptor = hidDescriptor(kind.reportDescriptor)}),
      clock_(clock),
      inputs_(inputs),
      kind_(std::move(kind)),
      idle_(clock, [this] {
          isRepeatDue_ = true;
          wake();
      }) {
    inputs.onArrival(kind_.channel, [this] { noteArrival(); });
}

void Hid::noteArrival() {
    if (isConfigured()) {
        wake();
    } else {
        takeInput(SIZE_MAX);
    }
}

void Hid::restart() {
    idleRate_ = 0;
    protocol_ = 1;
    startIdling();
    takeInput(SIZE_MAX);
}

void Hid::visitState(emu::StateVisitor& v) {
    Device::visitState(v);
    v("idle", idle_)("idleRate", idleRate_)("protocol", protocol_)("isRepeatDue", isRepeatDue_);
}

std::string Hid::remarks() const {
    return fmt::format("{} protocol, {} bytes of input wait", usesBootProtocol() ? "boot" : "report",
                       inputs_.waiting(kind_.channel));
}

void Hid::startIdling() {
    isRepeatDue_ = false;
    idle_.fireAt(idleRate_ != 0 ? clock_.now() + std::chrono::milliseconds{4 * idleRate_} : emu::kNever);
}

// Chapter 7
Device::Reply Hid::serveClass(const Request& request, std::span<const u8> data) {
    constexpr u8 kInput = 1, kOutput = 2;
    const u8 type = request.value >> 8;
    const bool isOfLights = type == kOutput && lights() != nullptr;
    switch (request.kind()) {
        case 0x8106:  // GET_DESCRIPTOR
            if (type != kHidDescriptor && type != kReportDescriptor) {
                return std::nullopt;
            }
            return type == kHidDescriptor ? description().classDescriptor : kind_.reportDescriptor;
        case 0xa101:  // GET_REPORT
            if (type == kInput) {
                advance();
                return report();
            }
            return isOfLights ? Reply{Bytes{*lights()}} : std::nullopt;
        case 0x2109:  // SET_REPORT
            if (!isOfLights || data.empty()) {
                return std::nullopt;
            }
            *lights() = data[0];
            return Bytes{};
        case 0xa102: return Bytes{idleRate_};
        case 0x210a:
            idleRate_ = request.value >> 8;
            startIdling();
            return Bytes{};
        case 0xa103: return Bytes{protocol_};
        case 0x210b: protocol_ = request.value != 0 ? 1 : 0; return Bytes{};
        default: return std::nullopt;
    }
}

Result Hid::move(u8 /*endpointAddress*/, std::span<u8> data) {
    if (!advance() && !isRepeatDue_) {
        return {Handshake::Nak};
    }
    startIdling();
    const Bytes sent = report();
    const u32 bytes = std::min(sent.size(), data.size());
    std::copy_n(sent.begin(), bytes, data.begin());
    return {Handshake::Ack, bytes};
}

Keyboard::Keyboard(emu::Clock& clock, emu::InputQueue& inputs, const Options& options)
    : Hid(clock, inputs, {"USB Keyboard", 1, 8, keyboardReports(), emu::channel::kKeyboard}, options) {}

void Keyboard::restart() {
    Hid::restart();
    held_.clear();
    lights_ = prefix_ = pauseBytesLeft_ = 0;
    isRelease_ = false;
}

void Keyboard::visitState(emu::StateVisitor& v) {
    Hid::visitState(v);
    v("held", held_)("lights", lights_)("prefix", prefix_)("pauseBytesLeft", pauseBytesLeft_)("isRelease",
                                                                                              isRelease_);
}

bool Keyboard::advance() {
    for (std::vector<u8> next = takeInput(1); !next.empty(); next = takeInput(1)) {
        if (takeScanCode(next[0])) {
            return true;
        }
    }
    return false;
}

// Pause has one long code and no release, so its first byte presses it and its last lets it go.
bool Keyboard::takeScanCode(u8 byte) {
    constexpr u8 kExtended = 0xe0, kStartOfPause = 0xe1, kReleased = 0xf0;
    if (pauseBytesLeft_ != 0) {
        return --pauseBytesLeft_ == 0 && change(kPause, false);
    }
    switch (byte) {
        case kStartOfPause: pauseBytesLeft_ = 7; return change(kPause, true);
        case kExtended: prefix_ = byte; return false;
        case kReleased: isRelease_ = true; return false;
        default:
            return change(usageOf(std::exchange(prefix_, 0) << 8 | byte), !std::exchange(isRelease_, false));
    }
}

bool Keyboard::change(u8 usage, bool isDown) {
    if (usage == 0 || (std::ranges::count(held_, usage) != 0) == isDown) {
        return false;
    }
    if (isDown) {
        held_.push_back(usage);
    } else {
        std::erase(held_, usage);
    }
    return true;
}

// Appendix C: with too many keys down, it names none.
Bytes Keyboard::report() const {
    constexpr u8 kRollOver = 1;
    constexpr std::size_t kMostKeys = 6;
    u8 modifiers = 0;
    Bytes keys;
    for (const u8 usage : held_) {
        if (usage >= kFirstModifier) {
            modifiers |= 1 << usage % 8;
        } else {
            keys.push_back(usage);
        }
    }
    if (keys.size() > kMostKeys) {
        keys.assign(kMostKeys, kRollOver);
    }
    keys.resize(kMostKeys);
    return Bytes{modifiers, 0}.add(keys);
}

Pointer::Pointer(emu::Clock& clock, emu::InputQueue& inputs, const Options& options, bool isTablet)
    : Hid(clock, inputs,
          isTablet ? Kind{"USB Tablet", 0, 6, pointerReports(true), emu::channel::kPointer}
                   : Kind{"USB Mouse", 2, 4, pointerReports(false), emu::channel::kMouse},
          options),
      isTablet_(isTablet) {}

void Pointer::restart() {
    Hid::restart();
    x_ = y_ = wheel_ = buttons_ = 0;
}

void Pointer::visitState(emu::StateVisitor& v) {
    Hid::visitState(v);
    v("buttons", buttons_)("x", x_)("y", y_)("wheel", wheel_);
}

// Events come more often than the host polls, so one report takes all up to the next change of a button.
bool Pointer::advance() {
    const std::size_t eventBytes = isTablet_ ? 6 : 4;
    wheel_ = 0;
    if (!isTablet_) {
        x_ = y_ = 0;
    }
    for (bool hasMoved = false;; hasMoved = true) {
        const std::vector<u8> event = takeInput(eventBytes);
        const bool isWhole = event.size() == eventBytes, clicks = isWhole && event[0] % 8 != buttons_;
        if (!isWhole || (hasMoved && clicks) || !merge(event)) {
            putBack(event);
            return hasMoved;
        }
        if (clicks) {
            buttons_ = event[0] % 8;
            return true;
        }
    }
}

// Returns false if the sum would not fit into a report. HID counts down and away from the user.
bool Pointer::merge(std::span<const u8> event) {
    const auto step = [&](unsigned index) { return std::max<i32>(static_cast<i8>(event[index]), -INT8_MAX); };
    const i32 x = isTablet_ ? static_cast<i32>(littleEndian(event, 2, 2) & INT16_MAX) : x_ + step(1);
    const i32 y = isTablet_ ? static_cast<i32>(littleEndian(event, 4, 2) & INT16_MAX) : y_ - step(2);
    const i32 wheel = wheel_ - step(isTablet_ ? 1 : 3);
    if (std::abs(wheel) > INT8_MAX || (!isTablet_ && std::max(std::abs(x), std::abs(y)) > INT8_MAX)) {
        return false;
    }
    x_ = x;
    y_ = y;
    wheel_ = wheel;
    return true;
}

Bytes Pointer::report() const {
    const unsigned axisBytes = isTablet_ ? 2 : 1;
    return Bytes{buttons_}
        .le(axisBytes, x_)
        .le(axisBytes, y_)
        .le(usesBootProtocol() && !isTablet_ ? 0 : 1, wheel_);
}

}  // namespace glassbox::devices::usb
