#include "devices/boards/board.h"

#include <fmt/core.h>

#include "cpu/arm/model.h"
#include "cpu/x86/model.h"
#include "devices/boards/kernel_file.h"
#include "devices/boards/pc/pc.h"
#include "devices/boards/virt/virt.h"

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

constexpr std::array kPcSystems{System{"x86_64", "qemu64"}, System{"i386", "qemu32"}};
constexpr std::array kVirtSystems{System{"aarch64", "cortex-a72"}, System{"arm", "cortex-a15"}};

const System& fitPcSystem(BoardConfig& /*config*/, const System* named) {
    return named != nullptr ? *named : kPcSystems[0];
}

const System& fitIsaSystem(BoardConfig& config, const System* named) {
    config.cpu = config.cpu.empty() ? "486" : config.cpu;
    return fitPcSystem(config, named);
}

// As in QEMU, the 64-bit system has the 32-bit CPUs too, and `max` is the best that the system has.
const System& fitVirtSystem(BoardConfig& config, const System* named) {
    const auto& [wide, narrow] = kVirtSystems;
    const bool isNarrow = named == &narrow || virt::hasAarch32Guest(config);
    const std::string name = config.cpu.substr(0, config.cpu.find(','));
    if (isNarrow && name == "max" && config.cpu.find(",aarch64=off") == std::string::npos) {
        config.cpu += ",aarch64=off";
    }
    if (const arm::Model* model = arm::findModel(isNarrow && name == "max" ? "max,aarch64=off" : name);
        named == &narrow && model != nullptr && model->hasAarch64) {
        throw emu::InputError(
            fmt::format("-cpu {}: a 64-bit CPU; use glassbox-system-aarch64", emu::quote(config.cpu)));
    }
    return isNarrow ? narrow : wide;
}

constexpr Board pcBoard(std::string_view name, std::string_view aliasPrefix, std::string_view description,
                        decltype(Board::build) build, decltype(Board::fitSystem) fitSystem = fitPcSystem) {
    return {name,
            "pc",
            aliasPrefix,
            description,
            {kX86},
            kPcSystems,
            pc::kMaxRamBytes,
            [] { return namesOf(x86::models(), namesOf(x86::modelVariants())); },
            [](std::string_view text) { x86::parseModel(text); },
            fitSystem,
            build};
}

constexpr std::array kBoards{
    pcBoard("pc", "pc-i440fx-", "Standard PC (i440FX and PIIX), the default", pc::buildI440fx),
    pcBoard("q35", "pc-q35-", "Standard PC (Q35 and ICH9), with AHCI", pc::buildQ35),
    pcBoard("isapc", "isapc-", "A PC with only the ISA bus", pc::buildIsaPc, fitIsaSystem),
    Board{"virt",
          "virt",
          "virt-",
          "ARM Virtual Machine, with QEMU's memory map",
          {kAArch64, kAArch32},
          kVirtSystems,
          virt::kMaxRamBytes,
          [] { return namesOf(arm::models()); },
          [](std::string_view text) { arm::parseModel(text); },
          fitVirtSystem,
          virt::build},
};

}  // namespace

bool Board::isNamed(std::string_view text) const {
    return text == name ||
           (text.starts_with(aliasPrefix) && text.size() > aliasPrefix.size() &&
            text.find_first_not_of("0123456789.", aliasPrefix.size()) == std::string_view::npos);
}

std::span<const Board> boards() { return kBoards; }

u64 BoardConfig::deviceRamBytes() const {
    u64 bytes = 0;
    for (const DeviceConfig& device : devices) {
        bytes += device.model().ramBytes != nullptr ? device.model().ramBytes(device) : 0;
    }
    return bytes;
}

std::unique_ptr<emu::Machine> makeMachine(u64 ramBytes, const BoardConfig& config) {
    auto machine = std::make_unique<emu::Machine>(ramBytes + config.deviceRamBytes(), config.engine);
    if (config.chaosSeed) {
        machine->setChaos(*config.chaosSeed);
    }
    if (config.revision >= 3) {
        machine->acceptSteering();
    } else {
        machine->bus().confineDmaToRam();
    }
    return machine;
}

}  // namespace glassbox::devices
