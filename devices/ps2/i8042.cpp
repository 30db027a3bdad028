#include "devices/ps2/i8042.h"

#include <utility>

namespace glassbox::devices {

namespace {

// The configuration byte
constexpr u8 kKeyboardIrq = 1 << 0, kMouseIrq = 1 << 1, kSystemFlag = 1 << 2;
constexpr u8 kKeyboardOff = 1 << 4, kMouseOff = 1 << 5, kTranslates = 1 << 6;
// The status register
constexpr u32 kOutputFull = 1 << 0, kCommandLast = 1 << 3, kUnlocked = 1 << 4, kFromMouse = 1 << 5;
// The output port
constexpr u8 kNotReset = 1 << 0, kA20 = 1 << 1;
constexpr u8 kInputPort = 0x80;  // The keyboard is not locked.
constexpr u8 kNoPassword = 0xf1;

enum Command : u8 {
    kReadRam = 0x20,
    kWriteRam = 0x60,
    kTestPassword = 0xa4,
    kDisableMouse = 0xa7,
    kEnableMouse,
    kTestMouse,
    kSelfTest,
    kTestKeyboard,
    kDisableKeyboard = 0xad,
    kEnableKeyboard,
    kReadInputPort = 0xc0,
    kPollInputLow,
    kPollInputHigh,
    kReadOutputPort = 0xd0,
    kWriteOutputPort,
    kEchoAsKeyboard,
    kEchoAsMouse,
    kSendToMouse,
    kDisableA20 = 0xdd,
    kEnableA20 = 0xdf,
    kReadTestInputs,
    kPulse = 0xf0,
};

}  // namespace

I8042::I8042(emu::InputQueue& inputs, Wiring wiring, u32 boardRevision)
    : wiring_(std::move(wiring)),
      isRevision2_(boardRevision < 3),
      keyboard_(inputs, isRevision2_),
      mouse_(inputs, isRevision2_) {
    inputs.onArrival(emu::channel::kKeyboard, [this] { refill(); });
    inputs.onArrival(emu::channel::kMouse, [this] { refill(); });
}

std::span<const emu::Register> I8042::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0, "DATA", &I8042::data, &I8042::writeData)
            .wide(1)
            .afterRead(&I8042::finishRead)
            .then(&I8042::refill),
        readWrite(kCommandOffset, "STATUS/COMMAND", &I8042::status, &I8042::writeCommand)
            .wide(1)
            .then(&I8042::refill),
    };
    return kRegisters;
}

void I8042::reset() {
    keyboard_.reset();
    mouse_.reset();
    state_ = {};
    refill();
}

void I8042::visitState(emu::StateVisitor& v) { v("state", state_)("keyboard", keyboard_)("mouse", mouse_); }

u32 I8042::status() const {
    const u32 low = (state_.ram[0] & kSystemFlag) | (state_.wasCommandLast ? kCommandLast : 0) |
                    (state_.source != Source::None ? kOutputFull : 0);
    switch (state_.command) {
        case kPollInputLow: return low | (kInputPort & 0x0f) << 4;
        case kPollInputHigh: return low | (kInputPort & 0xf0);
        default: return low | kUnlocked | (state_.source == Source::Mouse ? kFromMouse : 0);
    }
}

void I8042::driveLines() {
    wiring_.keyboardIrq.set(state_.source == Source::Keyboard && (config() & kKeyboardIrq) != 0);
    wiring_.mouseIrq.set(state_.source == Source::Mouse && (config() & kMouseIrq) != 0);
}

void I8042::present(u8 byte, Source source) {
    state_.output = byte;
    state_.source = source;
}

void I8042::finishRead() {
    state_.source = Source::None;
    driveLines();
    refill();
}

void I8042::refill() {
    while (state_.source == Source::None) {
        if (const std::optional<u8> code = keyboard_.transmit((config() & kKeyboardOff) == 0)) {
            if (const auto sent = (config() & kTranslates) != 0 ? state_.translator.translate(*code) : code) {
                present(*sent);
            }
        } else if (const std::optional<u8> byte = mouse_.transmit((config() & kMouseOff) == 0)) {
            present(*byte, Source::Mouse);
        } else {
            break;
        }
    }
    driveLines();
}

void I8042::setOutputPort(u8 value) {
    state_.outputPort = value;
    wiring_.a20.set((value & kA20) != 0);
    if ((value & kNotReset) == 0) {
        wiring_.resetSystem();
    }
}

void I8042::writeData(u32 value) {
    state_.wasCommandLast = false;
    switch (const u8 command = std::exchange(state_.command, 0)) {
        case 0:
        case kPollInputLow:
        case kPollInputHigh:
            config() &= ~kKeyboardOff;
            if (!keyboard_.receive(value)) {
                log().unimplemented("the keyboard does not take {:#x}", value);
            }
            break;
        case kSendToMouse:
            config() &= ~kMouseOff;
            if (!mouse_.receive(value)) {
                log().unimplemented("the mouse does not take {:#x}", value);
            }
            break;
        case kWriteOutputPort: setOutputPort(value); break;
        case kEchoAsKeyboard: present(value); break;
        case kEchoAsMouse: present(value, Source::Mouse); break;
        default: state_.ram[command % state_.ram.size()] = value;
    }
}

void I8042::writeCommand(u32 command) {
    state_.wasCommandLast = true;
    state_.command = 0;
    const u32 family = command >= kPulse ? u32{kPulse} : command < 0x80 ? command & ~0x1f : command;
    if (isRevision2_ && (command == kTestPassword || command == kPollInputLow || command == kPollInputHigh)) {
        return;
    }
    switch (family) {
        case kReadRam: present(state_.ram[command % state_.ram.size()]); break;
        case kTestPassword: present(kNoPassword); break;
        case kWriteRam:
        case kPollInputLow:
        case kPollInputHigh:
        case kWriteOutputPort:
        case kEchoAsKeyboard:
        case kEchoAsMouse:
        case kSendToMouse: state_.command = command; break;
        case kDisableMouse: config() |= kMouseOff; break;
        case kEnableMouse: config() &= ~kMouseOff; break;
        case kDisableKeyboard: config() |= kKeyboardOff; break;
        case kEnableKeyboard: config() &= ~kKeyboardOff; break;
        case kTestMouse:
        case kTestKeyboard:
        case kReadTestInputs: present(0); break;
        case kSelfTest:
            config() |= kSystemFlag;
            present(0x55);
            break;
        case kReadInputPort: present(kInputPort); break;
        case kReadOutputPort: present(state_.outputPort); break;
        case kDisableA20: setOutputPort(state_.outputPort & ~kA20); break;
        case kEnableA20: setOutputPort(state_.outputPort | kA20); break;
        case kPulse:
            if ((command & kNotReset) == 0) {
                wiring_.resetSystem();
            }
            break;
        default: log().unimplemented("unknown command {:#x}", command);
    }
}

}  // namespace glassbox::devices
