#pragma once

#include "frontend/cli/backends.h"
#include "frontend/cli/run_options.h"

namespace glassbox::cli {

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
    void finish(RunOptions& options, DriveList& drives) const;

    // What `-device help` or `-device NAME,help` prints. With no board, it lists the devices of all.
    static void printDevices(const devices::Board* board, std::string_view name);

private:
    void wire(const DeviceRequest& device, RunOptions& options, DriveList& drives) const;
    void wireConsolePort(const std::optional<std::string>& id, RunOptions& options) const;
    void finishSemihosting(RunOptions& options) const;

    std::vector<DeviceRequest> devices_;
    unsigned builtInCount_ = 0;
    Backends backends_;
    ChardevList chardevs_;

    bool hasSemihosting_ = false;
    bool servesUserSpace_ = false;
    std::optional<std::string> semihostingChardev_;
    std::vector<std::string> semihostingArguments_;
};

}  // namespace glassbox::cli
