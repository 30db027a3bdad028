#include "devices/boards/board.h"

#include "cpu/arm/model.h"
#include "devices/boards/kernel_file.h"
#include "devices/boards/virt.h"

namespace glassbox::devices {

namespace {

std::vector<std::string_view> armCpuNames() {
    std::vector<std::string_view> names;
    for (const arm::Model& model : arm::models()) {
        names.push_back(model.name);
    }
    return names;
}

constexpr std::array kBoards{
    Board{"virt", "Arm virtual machine, with QEMU's memory map", kAArch64, "aarch64", virt::kMaxRamBytes,
          "cortex-a72", armCpuNames, virt::build},
};

}  // namespace

std::span<const Board> boards() { return kBoards; }

}  // namespace glassbox::devices
