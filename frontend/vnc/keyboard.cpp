#include "frontend/vnc/keyboard.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "emu/base/input_error.h"
#include "frontend/base/property_list.h"
#include "frontend/commands/key_names.h"

namespace glassbox::frontend::vnc {

namespace {

// What the keys print, in the order of emu::kKeys. A tab stands where a key prints nothing.
constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz1234567890\t\t\t\t -=[]\\\t;'`,./";
constexpr std::string_view kShifted = "ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()\t\t\t\t\t_+{}|\t:\"~<>?";

// Runs of keysyms, from the first on.
struct Run {
    u32 first;
    std::string_view keys;
};
constexpr std::array kRuns{
    Run{0xfe03, "alt_r"},
    Run{0xfe20, "tab"},
    Run{0xff08, "backspace tab"},
    Run{0xff0d, "ret"},
    Run{0xff13, "pause scroll_lock print"},
    Run{0xff1b, "esc"},
    Run{0xff50, "home left up right down pgup pgdn end"},
    Run{0xff61, "print"},
    Run{0xff63, "insert"},
    Run{0xff67, "compose"},
    Run{0xff7f, "num_lock"},
    Run{0xff8d, "kp_enter"},
    Run{0xff95, "kp_7 kp_4 kp_8 kp_6 kp_2 kp_9 kp_3 kp_1 kp_5 kp_0 kp_decimal"},
    Run{0xffaa, "kp_multiply kp_add kp_decimal kp_subtract kp_decimal kp_divide"},
    Run{0xffb0, "kp_0 kp_1 kp_2 kp_3 kp_4 kp_5 kp_6 kp_7 kp_8 kp_9"},
    Run{0xffbe, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"},
    Run{0xffe1, "shift shift_r ctrl ctrl_r caps_lock caps_lock meta_l meta_r alt alt_r meta_l meta_r"},
    Run{0xffff, "delete"},
};

void append(std::vector<u8>& bytes, const std::vector<u8>& more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace

std::vector<u8> Keyboard::strike(const emu::Key& key, bool isDown) {
    if (!isDown) {
        held_.erase(&key);
    } else if (held_.insert(&key).second && key.name == "caps_lock") {
        hasCapsLock_ = !hasCapsLock_;
    }
    return key.bytes(isDown);
}

std::vector<u8> Keyboard::takeSymbol(u32 symbol, bool isDown) {
    for (const Run& run : kRuns) {
        if (const std::vector<std::string> names = splitAtSpaces(run.keys);
            symbol - run.first < names.size()) {
            return strike(keyNamed(names[symbol - run.first]), isDown);
        }
    }
    if (symbol < ' ' || symbol > '~') {
        return {};
    }
    const char letter = static_cast<char>(symbol);
    const bool isShifted = kShifted.find(letter) != std::string_view::npos;
    const emu::Key &key = emu::kKeys[(isShifted ? kShifted : kPlain).find(letter)],
                   &shift = keyNamed("shift");
    const bool needsShift = isShifted != (hasCapsLock_ && std::isalpha(letter) != 0);
    if (!isDown || !needsShift || held_.contains(&shift) || held_.contains(&keyNamed("shift_r"))) {
        return strike(key, isDown);
    }
    // A script sends the character alone.
    std::vector<u8> bytes = shift.bytes(true);
    append(bytes, strike(key, true));
    append(bytes, shift.bytes(false));
    return bytes;
}

std::vector<u8> Keyboard::takeLinuxKey(u32 code, bool isDown) {
    try {
        return strike(keyOfLinux(code), isDown);
    } catch (const emu::InputError&) {
        return {};
    }
}

std::vector<u8> Keyboard::releaseAll() {
    std::vector<u8> bytes;
    for (const emu::Key* key : std::exchange(held_, {})) {
        append(bytes, key->bytes(false));
    }
    return bytes;
}

}  // namespace glassbox::frontend::vnc
