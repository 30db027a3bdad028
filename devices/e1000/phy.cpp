#include "devices/e1000/phy.h"

#include <algorithm>

namespace glassbox::devices::e1000 {

namespace {

struct Row {
    unsigned number;
    u16 initial, writable;
};
constexpr std::array kRows{
    Row{0, 0x1140, 0x7dc0},   // Control
    Row{1, 0x796d, 0},        // Status: the link is up, and negotiated.
    Row{2, 0x0141, 0},        // Identifier
    Row{3, 0x0c20, 0},        //
    Row{4, 0x0de1, 0xafe0},   // Advertisement
    Row{5, 0x45e1, 0},        // The partner's abilities
    Row{6, 0x0005, 0},        // Expansion
    Row{7, 0x2001, 0xb7ff},   // Next page
    Row{9, 0x0e00, 0xff00},   // 1000BASE-T control
    Row{10, 0x3c00, 0},       // 1000BASE-T status
    Row{15, 0x3000, 0},       // Extended status
    Row{16, 0x0360, 0xffff},  // Specific control
    Row{17, 0xac00, 0},       // Specific status
    Row{18, 0, 0xffff},       // Interrupt enable
    Row{20, 0x0d60, 0xffff},  // Extended specific control
    Row{24, 0x4100, 0xffff},  // LED control
    Row{29, 0, 0xffff},       // Page select
    Row{30, 0, 0xffff},       // General control
};

}  // namespace

void Phy::reset() {
    registers_ = {};
    for (const Row& row : kRows) {
        registers_[row.number] = row.initial;
    }
}

bool Phy::write(unsigned number, u16 value) {
    constexpr u16 kResetOrRestart = 0x8200;
    if (const auto* row = std::ranges::find(kRows, number, &Row::number); row != kRows.end()) {
        registers_[number] = (registers_[number] & ~row->writable) | (value & row->writable);
    }
    return number == 0 && (value & kResetOrRestart) != 0;
}

}  // namespace glassbox::devices::e1000
