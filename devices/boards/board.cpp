#include "devices/boards/board.h"

#include "cpu/arm/model.h"
#include "cpu/x86/model.h"
#include "devices/boards/kernel_file.h"
#include "devices/boards/pc/pc.h"
#include "devices/boards/virt.h"

namespace glassbox::devices {

namespace {

std::vector<std::string_view> namesOf(const auto& models, std::vector<std::string_view> aliases = {}) {
    std::vector<std::string_view> names;
    for (const auto& model : models) {
        names.push_back(model.name);
    }
    names.insert(names.end(), aliases.begin(), aliases.end());
    return names;
}

void checkArmCpu(std::string_view text) {
    if (arm::findModel(text) == nullptr) {
        throw emu::InputError("CPU properties are not supported");
    }
}

constexpr std::array kPcSystems{System{"x86_64", "qemu64"}, System{"i386", "qemu32"}};
constexpr std::array kVirtSystems{System{"aarch64", "cortex-a72"}};

constexpr std::array kBoards{
    Board{"pc", "Standard PC (i440FX and PIIX), the default", kX86, kPcSystems, pc::kMaxRamBytes,
          [] { return namesOf(x86::models(), {"host"}); },
          [](std::string_view text) { x86::parseModel(text); }, pc::build},
    Board{"virt", "ARM Virtual Machine, with QEMU's memory map", kAArch64, kVirtSystems, virt::kMaxRamBytes,
          [] { return namesOf(arm::models()); }, checkArmCpu, virt::build},
};

}  // namespace

std::span<const Board> boards() { return kBoards; }

}  // namespace glassbox::devices
