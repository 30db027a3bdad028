#include "devices/ps2/keyboard.h"

#include <algorithm>
#include <utility>

namespace glassbox::devices {

namespace {

constexpr u8 kSetLights = 0xed, kEcho = 0xee, kSelectCodeSet = 0xf0;
// Four commands give all keys a type, and then three give one to a list of keys.
constexpr u8 kSetAllTypes = 0xf7, kSetSomeTypes = 0xfb, kLastTypeCommand = 0xfd;
constexpr std::array kTypeOfCommand{KeyType::Typematic,  KeyType::MakeAndBreak, KeyType::Make,
                                    KeyType::Everything, KeyType::Typematic,    KeyType::MakeAndBreak,
                                    KeyType::Make};

constexpr u16 kPrintScreen = 0xe07c;
constexpr std::array<u16, 6> kModifiers{0x12, 0x59, 0x14, 0xe014, 0x11, 0xe011};
constexpr u8 kShifts = 0b11, kControls = 0b1100, kAlts = 0b11'0000;  // By their places there.

std::vector<u8> codesOf(std::initializer_list<Stroke> strokes) {
    std::vector<u8> codes;
    for (const auto& [key, isDown] : strokes) {
        if (key > 0xff) {
            codes.push_back(key >> 8);
        }
        if (!isDown) {
            codes.push_back(kReleasePrefix);
        }
        codes.push_back(key);
    }
    return codes;
}

}  // namespace

void Keyboard::reset() {
    Ps2Device::reset();
    translator_ = {};
    codes_.clear();
    types_ = defaultKeyTypes();
    lastDown_ = modifiers_ = 0;
    codeSet_ = 2;
    lights_ = 0;
    isScanning_ = true;
}

void Keyboard::visitState(emu::StateVisitor& v) {
    Ps2Device::visitState(v);
    v("translator", translator_)("codeSet", codeSet_)("lights", lights_)("isScanning", isScanning_);
    if (!isRevision2()) {
        v("decoder", decoder_)("codes", codes_)("types", types_)("lastDown", lastDown_)("modifiers",
                                                                                        modifiers_);
    }
}

u8 Keyboard::lowestCommand() const { return kSetLights; }

bool Keyboard::obey(u8 command) {
    switch (command) {
        case kEcho: reply({kEcho}); return true;
        case kIdentify: reply({kAcknowledge, 0xab, 0x83}); return true;
        case kReset:
            reset();
            reply({kAcknowledge, kSelfTestPassed});
            return true;
        case kSetLights:
        case kSelectCodeSet:
        case kSetRate: awaitParameter(command); break;
        case kEnable: isScanning_ = true; break;
        case kDisable: isScanning_ = false; [[fallthrough]];
        case kSetDefaults: types_ = defaultKeyTypes(); break;
        default:
            if (command < kSetAllTypes || command > kLastTypeCommand || isRevision2()) {
                return false;
            }
            if (command < kSetSomeTypes) {
                types_.fill(kTypeOfCommand[command - kSetAllTypes]);
            } else {
                awaitParameter(command);
            }
    }
    reply({kAcknowledge});
    return true;
}

bool Keyboard::takeParameter(u8 command, u8 value) {
    if (command == kSelectCodeSet && value > 3 && !isRevision2()) {
        return false;
    }
    reply({kAcknowledge});
    if (command == kSetLights) {
        lights_ = value & 0b111;
    } else if (command == kSelectCodeSet && value == 0) {
        reply({codeSet_});
    } else if (command == kSelectCodeSet && (value <= 2 || !isRevision2())) {
        codeSet_ = value;
    } else if (command >= kSetSomeTypes && command <= kLastTypeCommand) {
        types_[value] = kTypeOfCommand[command - kSetAllTypes];
        awaitParameter(command);  // The list goes on until a command ends it.
    }
    return true;
}

void Keyboard::report() {
    while (codes_.empty() && isScanning_ && inputs().waiting(emu::channel::kKeyboard) != 0) {
        const u8 code = inputs().take(emu::channel::kKeyboard, 1).front();
        if (isRevision2()) {
            addFromSet2({code});
        } else if (const std::optional<Stroke> stroke = decoder_.decode(code)) {
            encode(*stroke);
        }
    }
    if (!codes_.empty() && isScanning_) {
        reply({codes_.front()});
        codes_.erase(codes_.begin());
    }
}

void Keyboard::encode(const Stroke& stroke) {
    if (codeSet_ == 3) {
        codes_ = codesInSet3(stroke);
    } else {
        addFromSet2(codesInSet2(stroke));
    }
    if (const auto* found = std::ranges::find(kModifiers, stroke.key); found != kModifiers.end()) {
        const u8 bit = 1 << (found - kModifiers.begin());
        modifiers_ = stroke.isDown ? modifiers_ | bit : modifiers_ & ~bit;
    }
    if (stroke.isDown || stroke.key == lastDown_) {
        lastDown_ = stroke.isDown ? stroke.key : 0;
    }
}

// Two keys send what older keyboards sent for their functions: Pause and Break, and Print Screen and SysRq.
std::vector<u8> Keyboard::codesInSet2(const Stroke& stroke) const {
    constexpr u16 kBreak = 0xe07e, kSysRq = 0x84, kMadeUpShift = 0xe012, kPauseControl = 0xe114,
                  kNumLock = 0x77;
    const auto holds = [this](u8 keys) { return (modifiers_ & keys) != 0; };
    if (stroke.key == Stroke::kPause) {
        if (!stroke.isDown) {
            return {};
        }
        return holds(kControls) ? codesOf({{kBreak, true}, {kBreak, false}})
                                : codesOf({{kPauseControl, true},
                                           {kNumLock, true},
                                           {kPauseControl, false},
                                           {kNumLock, false}});
    }
    if (stroke.key == kPrintScreen && holds(kAlts)) {
        return codesOf({{kSysRq, stroke.isDown}});
    }
    if (stroke.key == kPrintScreen && !holds(kShifts | kControls)) {
        const Stroke shift{kMadeUpShift, stroke.isDown};
        return stroke.isDown ? codesOf({shift, stroke}) : codesOf({stroke, shift});
    }
    return codesOf({stroke});
}

void Keyboard::addFromSet2(const std::vector<u8>& codes) {
    for (const u8 code : codes) {
        if (const std::optional<u8> sent = codeSet_ == 1 ? translator_.translate(code) : code) {
            codes_.push_back(*sent);
        }
    }
}

std::vector<u8> Keyboard::codesInSet3(const Stroke& stroke) const {
    const u8 code = codeInSet3(stroke.key);
    const auto is = [&](KeyType type) {
        return (static_cast<u8>(types_[code]) & static_cast<u8>(type)) != 0;
    };
    const bool isSent =
        stroke.isDown ? stroke.key != lastDown_ || is(KeyType::Typematic) : is(KeyType::MakeAndBreak);
    return isSent ? codesOf({{code, stroke.isDown}}) : std::vector<u8>{};
}

}  // namespace glassbox::devices
