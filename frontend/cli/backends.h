#pragma once

#include <map>

#include "frontend/cli/device_models.h"
#include "frontend/cli/drive_flags.h"

namespace glassbox::cli {

// One -device.
struct DeviceRequest {
    std::string text;
    DeviceModel model;
    PropertyList properties;
};

// Joins the devices on PCI, virtio-mmio and IDE to the drives, networks and folders that they name. Methods
// throw InputError with the cause alone.
class Backends {
public:
    void addFolder(std::string_view properties);
    // Takes -virtfs, and returns the -device that goes with it.
    std::string addSharedFolder(std::string_view properties);
    void addObject(std::string_view properties);
    void setLegacyMmio(bool isLegacy) { hasLegacyMmio_ = isLegacy; }

    void plug(const DeviceRequest& request, DriveList& drives, devices::BoardConfig& config) const;
    static void plugIde(const DeviceRequest& request, DriveList& drives);

private:
    void addFolder(const PropertyList& list, const std::string& id);
    void connect(const PropertyList& list, DriveList& drives, const devices::BoardConfig& config,
                 devices::DeviceConfig& device) const;

    std::map<std::string, emu::FolderSpec> folders_;
    std::vector<std::string> entropySources_;
    bool hasLegacyMmio_ = true;
};

}  // namespace glassbox::cli
