#pragma once

#include "devices/boards/board.h"

namespace glassbox::cli {

// One name that -device takes.
struct DeviceModel {
    // What it is on. The last ones are each wired in a way of their own.
    enum class Role : u8 {
        Pci,
        Mmio,
        IdeDisk,
        IdeCdrom,
        DebugExit,
        DebugConsole,
        PcTest,
        ConsolePort,
        Ramfb
    };

    std::string name;
    std::string_view family;  // Of the boards that take it. Empty if all do.
    std::string description;
    Role role;
    std::string properties;  // With spaces between them.
    bool isSingle = true;    // A machine can have only one of its role and kind.
    devices::DeviceConfig config;

    bool suits(const devices::Board& board) const;
};

std::vector<DeviceModel> deviceModels();
// Throws InputError with the cause alone.
DeviceModel findDeviceModel(const std::string& name);

// What `-device help` prints. With no board, it lists the devices of all.
void printDeviceModels(const devices::Board* board);

}  // namespace glassbox::cli
