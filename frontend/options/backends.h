#pragma once

#include <map>

#include "frontend/options/device_names.h"
#include "frontend/options/drive_flags.h"

namespace glassbox::frontend {

// Returns the path. Throws InputError if it is not that of a folder.
std::string requireFolder(std::string path);

// One -device.
struct DeviceRequest {
    std::string text;
    DeviceName name;
    PropertyList properties;
};

// Joins devices to the drives, networks and folders that they name. Methods
// throw InputError with the cause alone.
class Backends {
public:
    // Stands for the ROM of a card whose flag names none, until it is known whether the card needs one.
    static constexpr std::string_view kUsualRom = "#usual";

    void addFolder(std::string_view properties);
    // Takes -virtfs, and returns the -device that goes with it.
    std::string addSharedFolder(std::string_view properties);
    void addObject(std::string_view properties);
    void setLegacyMmio(bool isLegacy) { hasLegacyMmio_ = isLegacy; }

    // Parses each property by its type. `board` holds the networks, and the devices that came before.
    devices::DeviceConfig configure(const DeviceRequest& request, DriveList& drives,
                                    const devices::BoardConfig& board) const;
    static void plugIde(const DeviceRequest& request, DriveList& drives);

private:
    void addFolder(const PropertyList& list, const std::string& id);
    const emu::FolderSpec& folderWith(const std::string& id) const;
    devices::Placement placementOf(const DeviceRequest& request) const;

    std::map<std::string, emu::FolderSpec> folders_;
    std::vector<std::string> entropySources_;
    bool hasLegacyMmio_ = true;
};

}  // namespace glassbox::frontend
