#include "emu/io/channel.h"

#include <fmt/core.h>

#include <charconv>

#include "emu/base/input_error.h"

namespace glassbox::emu {

Channel Channel::operator[](u8 number) const {
    Channel numbered = *this;
    std::to_chars(numbered.name_.data() + name().size(), &numbered.name_.back(), number);
    return numbered;
}

Channel Channel::ofVersion1(u64 number) {
    using namespace channel;
    const std::array channels{kSerial[0],  kKeyboard,      kMouse,      kDate,      kEntropy,
                              kPointer,    kVirtioConsole, kSerial[1],  kSerial[2], kSerial[3],
                              kNetwork[0], kNetwork[1],    kNetwork[2], kNetwork[3]};
    if (number >= channels.size()) {
        throw InputError(fmt::format("there is no channel {}", number));
    }
    return channels[number];
}

}  // namespace glassbox::emu
