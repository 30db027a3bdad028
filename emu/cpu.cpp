#include "emu/cpu.h"

#include <algorithm>

namespace glassbox::emu {

std::optional<unsigned> Cpu::findRegister(std::string_view name) const {
    const std::span<const RegisterInfo> all = registers();
    const auto found = std::ranges::find(all, name, &RegisterInfo::name);
    return found == all.end() ? std::nullopt : std::optional<unsigned>{found - all.begin()};
}

}  // namespace glassbox::emu
