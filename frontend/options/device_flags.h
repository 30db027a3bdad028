#pragma once

#include "frontend/options/backends.h"
#include "frontend/options/run_options.h"

namespace glassbox::frontend {

struct RunRequest;

// Gathers -device, -chardev, -global and the semihosting flags, which may name each other in any order.
// Each method but finish() throws InputError with the cause alone.
class DeviceList {
public:
    void addDevice(std::string_view properties);
    // The same, for a device that comes with the board, and so takes the first free slot.
    void addBuiltIn(std::string_view properties);
    Backends& backends() { return backends_; }
    ChardevList& chardevs() { return chardevs_; }
    void setGlobal(std::string_view assignment);
    void configureSemihosting(std::string_view properties);
    // For options whose board, kernel and networks are known.
    void finish(RunRequest& options, DriveList& drives) const;

private:
    void wire(const DeviceRequest& device, RunRequest& options, DriveList& drives) const;
    Chardev chardevOf(const DeviceRequest& device) const;
    void finishSemihosting(RunOptions& options) const;

    std::vector<DeviceRequest> devices_;
    unsigned builtInCount_ = 0;
    Backends backends_;
    ChardevList chardevs_;

    bool hasSecureFlash_ = false;
    bool hasSemihosting_ = false;
    bool servesUserSpace_ = false;
    std::optional<std::string> semihostingChardev_;
    std::vector<std::string> semihostingArguments_;
};

}  // namespace glassbox::frontend
