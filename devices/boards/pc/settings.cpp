#include "devices/boards/pc/settings.h"

#include <algorithm>

#include "devices/floppy/diskette.h"
#include "devices/ide/ata_disk.h"

namespace glassbox::devices::pc {

namespace {

enum CmosCell : u8 {
    kFloppyTypes = 0x10,
    kEquipment = 0x14,
    kBaseKib = 0x15,
    kExtendedKib = 0x17,
    kExtendedKibAgain = 0x30,
    kRamAbove16MiB = 0x34,  // In units of 64 KiB, as is that above 4 GiB.
    kThirdBootDevice = 0x38,
    kTranslations = 0x39,
    kBootDevices = 0x3d,
    kRamAbove4GiB = 0x5b,
    kLastCpu = 0x5f,
};

void storeBootOrder(std::span<u8> cells, std::string_view order) {
    const auto device = [&](unsigned rank) {
        return rank < order.size() ? kBootLetters.find(order[rank]) + 1 : 0;
    };
    cells[kBootDevices] = device(1) << 4 | device(0);
    cells[kThirdBootDevice] = device(2) << 4;
}

// -boot once=: its order holds from power-on until the first reset.
class FirstBoot final : public emu::Device {
public:
    FirstBoot(std::span<u8> cells, const BoardConfig& config)
        : cells_(cells), orders_{config.firmware.firstBootOrder, config.bootOrder} {}

    void reset() override {
        if (boots_ < orders_.size()) {
            storeBootOrder(cells_, orders_[boots_++]);
        }
    }
    void visitState(emu::StateVisitor& v) override { v("boots", boots_); }

private:
    std::span<u8> cells_;
    const std::array<std::string, 2> orders_;
    u8 boots_ = 0;
};

}  // namespace

void describeInCmos(emu::Machine& machine, std::span<u8> cells, const BoardConfig& config, u64 low,
                    const BootMedia& media) {
    if (!config.firmware.firstBootOrder.empty()) {
        machine.makeDevice<FirstBoot>("first-boot", cells, config);
    }
    const auto store = [&](unsigned cell, unsigned bytes, u64 value) {
        storeLittleEndian(cells, cell, bytes, std::min(value, lowMask(8 * bytes)));
    };
    constexpr u8 kFpuAndMouse = 0x06, kHasFloppy = 0x01;
    store(kEquipment, 1, kFpuAndMouse);
    for (const Medium& medium : media.floppies) {
        const auto type = static_cast<u8>(Diskette{medium.contents}.format().drive);
        cells[kFloppyTypes] |= medium.index == 0 ? type << 4 : type;
        cells[kEquipment] |= kHasFloppy | medium.index << 6;
    }
    store(kBaseKib, 2, 640);
    store(kExtendedKib, 2, (low - kHighMemory) >> 10);
    store(kExtendedKibAgain, 2, (low - kHighMemory) >> 10);
    store(kRamAbove16MiB, 2, (low - std::min<u64>(low, 16 << 20)) >> 16);
    store(kRamAbove4GiB, 3, (config.ramBytes - low) >> 16);
    store(kLastCpu, 1, config.cpuCount - 1);

    storeBootOrder(cells, config.bootOrder);
    for (const Medium& medium : media.ide) {  // INT 13h needs LBA translation past 1024 cylinders.
        if (medium.index < 4 && !medium.isCdrom &&
            AtaDisk::defaultGeometry(medium.contents->size()).cylinders > 1024) {
            cells[kTranslations] |= 1 << 2 * medium.index;
        }
    }
}

void describeInFwCfg(FwCfg& fwCfg, const BoardConfig& config, u64 low) {
    using Key = FwCfg::Key;
    constexpr Key kTimerIsRerouted{0x8002};  // For the MP table.
    fwCfg.add(Key::RamSize, Bytes{}.le(8, config.ramBytes));
    fwCfg.add(Key::NoGraphic, Bytes{}.le(2, config.hasSerialConsole ? 1 : 0));
    fwCfg.add(Key::BootMenu, Bytes{}.le(2, config.hasBootMenu ? 1 : 0));
    fwCfg.add(Key::CpuCount, Bytes{}.le(2, config.cpuCount));
    fwCfg.add(Key::MaxCpus, Bytes{}.le(2, config.topology.apicIdOf(config.cpuCount - 1) + 1));
    fwCfg.add(kTimerIsRerouted, Bytes{}.le(4, 1));

    Bytes map = Bytes{}.le(8, 0).le(8, low).le(4, kUsableRam);
    if (config.ramBytes > low) {
        map.le(8, k4GiB).le(8, config.ramBytes - low).le(4, kUsableRam);
    }
    fwCfg.addFile("etc/e820", map);
}

}  // namespace glassbox::devices::pc
