#pragma once

#include "devices/boards/pc/mainboard.h"
#include "devices/serial/uart_16550.h"

namespace glassbox::devices::pc {

// Those of -serial, and then those of -device isa-serial. Returns the first. Throws InputError.
Uart16550& addSerialPorts(Mainboard& board, const BoardConfig& config, emu::CharSink& firstOutput);

// Their part of the DSDT, and that of the other devices on ISA that the user has asked for.
std::vector<Bytes> describeIsaDevices(const BoardConfig& config);

}  // namespace glassbox::devices::pc
