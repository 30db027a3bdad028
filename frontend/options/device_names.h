#pragma once

#include "devices/boards/board.h"

namespace glassbox::frontend {

// One name that -device takes. A virtio model has several, which choose its transport.
struct DeviceName {
    std::string name;
    const devices::DeviceModel* model;
    devices::Placement place;
    bool choosesInterfaces = false;  // It takes disable-legacy= and disable-modern=.

    bool suits(const devices::Board& board) const;
    // The model's, its socket's and id.
    std::vector<devices::DeviceProperty> properties() const;
};

// Throws InputError with the cause alone.
DeviceName findDeviceName(const std::string& name);

// What `-device help` prints. With no board, it lists the devices of all.
void printDeviceNames(const devices::Board* board);
// What `-device NAME,help` prints.
void printDeviceProperties(const std::string& name);

}  // namespace glassbox::frontend
