#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::emu {

// The name of one stream of input. Snapshots and recordings hold these names, so a device may make up its
// own.
class Channel {
public:
    constexpr Channel() = default;
    template <std::size_t kSize>
    consteval explicit Channel(const char (&name)[kSize]) {  // NOLINT(*-avoid-c-arrays): It is a literal.
        static_assert(kSize + kMostDigits <= sizeof name_);
        std::copy_n(name, kSize, name_.begin());
    }

    // One of several of a kind, such as "serial2".
    Channel operator[](u8 number) const;
    std::string_view name() const { return {name_.begin(), std::ranges::find(name_, '\0')}; }

    auto operator<=>(const Channel&) const = default;  // NOLINT(modernize-use-nullptr): A false alarm.

    // Files of version 1 give numbers instead.
    static Channel ofVersion1(u64 number);

private:
    static constexpr std::size_t kMostDigits = 3;

    std::array<char, 16> name_{};
};

namespace channel {

inline constexpr Channel kSerial{"serial"};    // Numbered. Bytes, as they come.
inline constexpr Channel kNetwork{"network"};  // Numbered. Ethernet frames, as packets.
inline constexpr Channel kVirtioConsole{"virtconsole"};
inline constexpr Channel kKeyboard{"keyboard"};  // Scan codes of set 2.
// Four bytes an event: the buttons, then signed movements right, up and of the wheel.
inline constexpr Channel kMouse{"mouse"};
// Six bytes an event: the buttons, the wheel, then x and y from 0 to 0x7fff, little-endian.
inline constexpr Channel kPointer{"pointer"};
inline constexpr Channel kDate{"date"};  // A number: seconds since 1970.
inline constexpr Channel kEntropy{"entropy"};

// Only a machine that accepts steering takes these.
inline constexpr Channel kStepTime{"step-time"};    // A number: see emu::Pace.
inline constexpr Channel kDateShift{"date-shift"};  // Two numbers: the arguments of Clock::shiftDate().
inline constexpr Channel kRandomKey{"random-key"};  // See RandomStream.
inline constexpr Channel kTurns{"turns"};           // Of CPUs that ran in parallel: see TurnLog.

}  // namespace channel

}  // namespace glassbox::emu
