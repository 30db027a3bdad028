#pragma once

#include "devices/chipset/acpi_registers.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// Function 3 of the PIIX4, which places the ACPI registers.
class PiixPower final : public PciFunction {
public:
    PiixPower(emu::Bus& bus, AcpiRegisters& block, OnAcpiMove onMove);

    // Before the first reset.
    void connectSmi(std::function<void()> raise);

private:
    void applyConfig() override;

    AcpiRegisters& block_;
    emu::Ports::WindowId window_;
    OnAcpiMove onMove_;
};

}  // namespace glassbox::devices
