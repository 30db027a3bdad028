#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

// A key of a PC's keyboard, with QEMU's name for it.
struct Key {
    std::string_view name;
    u16 code;  // In set 2. A high byte is a prefix. Pause has none.

    // What it puts into channel::kKeyboard.
    std::vector<u8> bytes(bool isDown) const {
        constexpr u8 kReleased = 0xf0;
        if (code == 0) {
            return isDown ? std::vector<u8>{0xe1, 0x14, 0x77, 0xe1, 0xf0, 0x14, 0xf0, 0x77}
                          : std::vector<u8>{};
        }
        std::vector<u8> sent{static_cast<u8>(code >> 8), isDown ? u8{0} : kReleased, static_cast<u8>(code)};
        std::erase(sent, 0);
        return sent;
    }
};

// By USB usage: the keys from 4 on, and the modifiers from 0xe0 on.
// clang-format off
inline constexpr std::array<Key, 98> kKeys{{
    {"a", 0x1c}, {"b", 0x32}, {"c", 0x21}, {"d", 0x23}, {"e", 0x24}, {"f", 0x2b}, {"g", 0x34}, {"h", 0x33},
    {"i", 0x43}, {"j", 0x3b}, {"k", 0x42}, {"l", 0x4b}, {"m", 0x3a}, {"n", 0x31}, {"o", 0x44}, {"p", 0x4d},
    {"q", 0x15}, {"r", 0x2d}, {"s", 0x1b}, {"t", 0x2c}, {"u", 0x3c}, {"v", 0x2a}, {"w", 0x1d}, {"x", 0x22},
    {"y", 0x35}, {"z", 0x1a}, {"1", 0x16}, {"2", 0x1e}, {"3", 0x26}, {"4", 0x25}, {"5", 0x2e}, {"6", 0x36},
    {"7", 0x3d}, {"8", 0x3e}, {"9", 0x46}, {"0", 0x45},
    {"ret", 0x5a}, {"esc", 0x76}, {"backspace", 0x66}, {"tab", 0x0d}, {"spc", 0x29}, {"minus", 0x4e},
    {"equal", 0x55}, {"bracket_left", 0x54}, {"bracket_right", 0x5b}, {"backslash", 0x5d}, {"backslash", 0x5d},
    {"semicolon", 0x4c}, {"apostrophe", 0x52}, {"grave_accent", 0x0e}, {"comma", 0x41}, {"dot", 0x49},
    {"slash", 0x4a}, {"caps_lock", 0x58},
    {"f1", 0x05}, {"f2", 0x06}, {"f3", 0x04}, {"f4", 0x0c}, {"f5", 0x03}, {"f6", 0x0b}, {"f7", 0x83},
    {"f8", 0x0a}, {"f9", 0x01}, {"f10", 0x09}, {"f11", 0x78}, {"f12", 0x07},
    {"print", 0xe07c}, {"scroll_lock", 0x7e}, {"pause", 0}, {"insert", 0xe070}, {"home", 0xe06c},
    {"pgup", 0xe07d}, {"delete", 0xe071}, {"end", 0xe069}, {"pgdn", 0xe07a}, {"right", 0xe074},
    {"left", 0xe06b}, {"down", 0xe072}, {"up", 0xe075},
    {"num_lock", 0x77}, {"kp_divide", 0xe04a}, {"kp_multiply", 0x7c}, {"kp_subtract", 0x7b}, {"kp_add", 0x79},
    {"kp_enter", 0xe05a}, {"kp_1", 0x69}, {"kp_2", 0x72}, {"kp_3", 0x7a}, {"kp_4", 0x6b}, {"kp_5", 0x73},
    {"kp_6", 0x74}, {"kp_7", 0x6c}, {"kp_8", 0x75}, {"kp_9", 0x7d}, {"kp_0", 0x70}, {"kp_decimal", 0x71},
    {"less", 0x61}, {"compose", 0xe02f}}};
inline constexpr std::array<Key, 8> kModifierKeys{{
    {"ctrl", 0x14}, {"shift", 0x12}, {"alt", 0x11}, {"meta_l", 0xe01f},
    {"ctrl_r", 0xe014}, {"shift_r", 0x59}, {"alt_r", 0xe011}, {"meta_r", 0xe027}}};
// clang-format on

}  // namespace glassbox::emu
