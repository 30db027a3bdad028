#pragma once

#include <map>

#include "frontend/cli/run_options.h"

namespace glassbox::cli {

// Gathers -device, -chardev, -global and the semihosting flags, which may name each other in any order.
// Each method but finish() throws InputError with the cause alone.
class DeviceList {
public:
    void addDevice(std::string_view properties);
    void addChardev(std::string_view properties);
    void setGlobal(std::string_view assignment);
    void configureSemihosting(std::string_view properties);
    // For options whose board and kernel are known.
    bool hasChardevs() const { return !chardevs_.empty(); }
    void finish(RunOptions& options) const;

    // What `-device help` and `-chardev help` print. With no board, it lists the devices of all.
    static void printDevices(const devices::Board* board);
    static void printChardevs();

private:
    struct Kind;
    struct Chardev {
        emu::StreamSpec stream;
        bool isTestDevice = false;
    };

    static std::span<const Kind> kinds();
    bool has(std::string_view name) const;
    const Chardev& chardev(const std::string& id) const;
    const emu::StreamSpec& streamOf(const std::string& id) const;
    void finishVirtio(RunOptions& options) const;
    void finishSemihosting(RunOptions& options) const;

    std::vector<const Kind*> devices_;
    std::map<std::string, Chardev> chardevs_;
    devices::PortRange debugExit_{};
    u16 debugPort_ = 0;
    std::optional<std::string> debugChardev_, consoleChardev_;
    bool hasLegacyVirtio_ = true;

    bool hasSemihosting_ = false;
    bool servesUserSpace_ = false;
    std::optional<std::string> semihostingChardev_;
    std::vector<std::string> semihostingArguments_;
};

}  // namespace glassbox::cli
