#include "devices/pci/ecam_host.h"

namespace glassbox::devices {

void EcamHost::plug(unsigned slot, unsigned function, PciFunction& device) {
    space_.plug(slot, function, device);
    device.allowBaseZero();
    if (device.interruptPin() == 0) {
        return;
    }
    device.connectInterrupt(
        emu::IrqLine{[this, slot, function, line = lineOf(slot, device.interruptPin())](bool level) {
            u8& functions = raised_[line][slot];
            functions = (functions & ~(1U << function)) | (level ? 1U << function : 0);
            lines_[line].set(raised_[line] != Requests{});
        }});
}

}  // namespace glassbox::devices
