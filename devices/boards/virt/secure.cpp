// What secure=on adds, apart from the first bank of flash and the second UART.

#include "cpu/arm/mmu.h"
#include "devices/boards/virt/virt.h"
#include "devices/gic/gic.h"
#include "devices/primecell/pl061.h"

namespace glassbox::devices::virt {

Window secureOnly(Window window) { return {window.base | arm::kSecureSpace, window.bytes}; }

void addSecureDevices(emu::Machine& machine, const BoardConfig& config, Gic& gic) {
    emu::Bus& bus = machine.bus();
    bus.mapRam(secureOnly(kSecureRam).base, kSecureRam.bytes,
               bus.ram().size() - config.deviceRamBytes() - kSecureRam.bytes);

    const auto switchFor = [&machine](emu::Machine::Ending ending) {
        return emu::IrqLine{[&machine, ending](bool isHigh) {
            if (isHigh) {
                machine.end(ending);
            }
        }};
    };
    Pl061::Outputs pins;
    pins[kPowerOffPin] = switchFor(emu::Machine::Ending::PowerOff);
    pins[kResetPin] = switchFor(emu::Machine::Ending::Reset);
    map(machine, secureOnly(kSecureGpio),
        machine.makeDevice<Pl061>("secure-gpio", pins, gic.line(kSecureGpioIrq)));
}

}  // namespace glassbox::devices::virt
