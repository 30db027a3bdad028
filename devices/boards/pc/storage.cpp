#include "devices/boards/pc/storage.h"

#include "devices/ahci/ahci.h"
#include "devices/floppy/fdc.h"
#include "devices/ide/ata_disk.h"
#include "devices/ide/atapi_cdrom.h"
#include "devices/ide/piix_ide.h"

namespace glassbox::devices::pc {

namespace {

// `usualName` is QEMU's for a drive that has no id.
Tray& addTray(emu::Machine& machine, const Medium& medium, const std::string& usualName) {
    const Tray::Label label{medium.id.empty() ? usualName : medium.id, medium.disk.path, medium.isCdrom};
    return machine.makeDevice<Tray>(usualName + "-tray", machine.inputs(), label, medium.contents);
}

std::unique_ptr<Drive> makeDrive(Mainboard& board, const Medium& medium, u32 revision) {
    emu::Clock& clock = board.machine.clock();
    Drive::Options options{
        .serial = medium.serial, .isRevision2 = revision < 3, .takesDiscards = medium.disk.takesDiscards};
    if (options.serial.empty() && revision >= 3) {
        options.serial = fmt::format("GB{}", medium.index);
    }
    if (medium.isCdrom) {
        const unsigned units = board.chipset.isExpress ? 1 : 2;
        const std::string name = fmt::format("ide{}-cd{}", medium.index / units, medium.index % units);
        return std::make_unique<AtapiCdrom>(
            clock, revision >= 3 ? addTray(board.machine, medium, name).asMedium() : medium.contents,
            options);
    }
    return std::make_unique<AtaDisk>(clock, medium.contents, options);
}

IdeChannel& addIdeChannel(Mainboard& board, const std::string& name, u32 base, unsigned irq) {
    emu::Machine& machine = board.machine;
    auto& channel = machine.makeDevice<IdeChannel>(name, machine.clock(), machine.bus(), board.irq(irq));
    board.ports({base, 1, &channel, 4});
    board.ports({base, IdeChannel::kControlOffset, &channel});
    board.ports({base + 0x206, 1, &channel, 1, IdeChannel::kControlOffset});
    return channel;
}

void addIde(Mainboard& board, std::span<const Medium> media, u32 revision) {
    emu::Machine& machine = board.machine;
    const std::array channels{&addIdeChannel(board, "ide0", 0x1f0, 14),
                              &addIdeChannel(board, "ide1", 0x170, 15)};
    for (const Medium& medium : media) {
        channels.at(medium.index / 2)->attach(medium.index % 2, makeDrive(board, medium, revision));
    }
    if (board.chipset.hasPci) {
        board.pci.plug(board.chipset.bridgeSlot, 1,
                       machine.makeDevice<PiixIde>("ide", machine.bus(), *channels[0], *channels[1]));
    }
}

void addAhci(Mainboard& board, std::span<const Medium> media, u32 revision) {
    emu::Machine& machine = board.machine;
    Ahci::Ports ports{};
    for (unsigned index = 0; index < ports.size(); ++index) {
        ports[index] =
            &machine.makeDevice<AhciPort>(fmt::format("sata{}", index), machine.clock(), machine.bus());
    }
    for (const Medium& medium : media) {
        ports.at(medium.index)->attach(makeDrive(board, medium, revision));
    }
    auto& controller = machine.makeDevice<Ahci>("ahci", ports);
    board.plug(machine.makeDevice<Ich9Sata>("ahci-pci", machine.bus(), controller, revision >= 3),
               PciAddress{board.chipset.bridgeSlot, 2});
}

IsaDma& addDma(Mainboard& board, const std::string& name, IsaDma::Width width, u32 base, u32 pagePort) {
    auto& dma = board.machine.makeDevice<IsaDma>(name, board.machine.bus(), width);
    board.ports({base, IsaDma::kRegisterCount * (width == IsaDma::Width::Word ? 2 : 1), &dma});
    board.ports({pagePort, IsaDma::kPageCount, &dma, 1, IsaDma::kPageOffset});
    return dma;
}

void addFloppy(Mainboard& board, IsaDma& dma, std::span<const Medium> media, u32 revision) {
    auto& fdc = board.machine.makeDevice<Fdc>("floppy", board.machine.clock(), dma, board.irq(kFloppyIrq));
    board.ports({kFloppyPort + Fdc::kDigitalOutput, 4, &fdc, 1, Fdc::kDigitalOutput});
    board.ports({kFloppyPort + Fdc::kDigitalInput, 1, &fdc, 1, Fdc::kDigitalInput});
    for (const Medium& medium : media) {
        fdc.attach(medium.index, Diskette{medium.contents});
        if (revision < 3) {
            continue;
        }
        Tray& tray = addTray(board.machine, medium, fmt::format("floppy{}", medium.index));
        tray.onChange([&fdc, &tray, unit = medium.index](bool isNews) {
            fdc.attach(unit, Diskette{tray.isEmpty() ? nullptr : tray.asMedium()});
            if (isNews) {
                fdc.noteChangeOfDisk(unit);
            }
        });
    }
}

}  // namespace

void addStorage(Mainboard& board, const BootMedia& media, u32 revision) {
    if (board.chipset.isExpress) {
        addAhci(board, media.ide, revision);
    } else {
        addIde(board, media.ide, revision);
    }
    IsaDma& dma = addDma(board, "dma0", IsaDma::Width::Byte, 0x00, 0x80);
    board.isa().connect(dma, addDma(board, "dma1", IsaDma::Width::Word, 0xc0, 0x88));
    if (!media.floppies.empty()) {
        addFloppy(board, dma, media.floppies, revision);
    }
}

void addToBootOrder(const Chipset& chipset, const BootMedia& media, BootOrder& order) {
    for (const Medium& drive : media.ide) {
        order.addOnPci(drive.bootIndex, chipset.isExpress
                                            ? fmt::format("pci8086,2922@{:x},2/drive@{}/disk@0",
                                                          chipset.bridgeSlot, drive.index)
                                            : fmt::format("ide@{:x},1/drive@{}/disk@{}", chipset.bridgeSlot,
                                                          drive.index / 2, drive.index % 2));
    }
}

}  // namespace glassbox::devices::pc
