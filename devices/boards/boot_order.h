#pragma once

#include <map>

#include "devices/paravirtual/fw_cfg.h"

namespace glassbox::devices {

// What firmware is to boot, and in what order. Devices go by their Open Firmware paths, in QEMU's spelling.
class BootOrder {
public:
    static constexpr i64 kBeforeAll = -1;

    void add(std::optional<i64> index, const std::string& path) {
        if (index) {
            paths_.emplace(*index, path);
        }
    }
    void addOnPci(std::optional<i64> index, const std::string& path) { add(index, "/pci@i0cf8/" + path); }

    // If it is strict, the firmware tries nothing else.
    void publish(FwCfg& fwCfg, bool isStrict) const {
        Bytes lines;
        for (const auto& [index, path] : paths_) {
            lines.text(lines.empty() ? "" : "\n").text(path);
        }
        if (!lines.empty()) {
            fwCfg.addFile("bootorder", lines.text(isStrict ? "\nHALT" : "").zeros(1));
        }
    }

private:
    std::multimap<i64, std::string> paths_;
};

}  // namespace glassbox::devices
