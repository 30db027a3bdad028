#pragma once

#include "devices/boards/board.h"
#include "devices/boards/boot_order.h"
#include "devices/models/isa_bus.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// Where a board takes the devices that the user adds.
class Sockets {
public:
    struct MmioSlot {
        u64 base, bytes;
        emu::IrqLine irq;
    };

    virtual ~Sockets() = default;

    // Plugs it in and connects its interrupt pin. With no address it takes the first free slot. Throws
    // InputError if there is no room.
    virtual PciAddress plug(PciFunction& function, std::optional<PciAddress> address) = 0;
    // Whether the board has a controller for MSI. Without one, a function need not offer it.
    virtual bool takesMessages() const { return false; }
    // That virtio-mmio transport, or the next in QEMU's order. Throws InputError if it is not to be had.
    virtual MmioSlot takeMmioSlot(std::optional<unsigned> index) = 0;
    virtual bool hasIsa() const { return false; }
    // These throw InputError if the board has no such thing.
    virtual IsaBus& isa();
    virtual emu::IrqLine nmiLine();
};

// Makes those devices. Each board calls it once, after making its own. Returns the order of their disks.
BootOrder plugDevices(emu::Machine& machine, const BoardConfig& config, Sockets& sockets);

}  // namespace glassbox::devices
