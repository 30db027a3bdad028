#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::devices {

// What the user hands to the firmware, all of which goes through fw_cfg or the CMOS.
struct FirmwareConfig {
    struct Item {
        std::string name;
        std::string path, text;  // It has one of the two.

        void visitState(emu::StateVisitor& v) { v("name", name)("path", path)("text", text); }
    };
    struct OptionRom {
        std::string path;
        std::optional<u32> bootIndex;

        void visitState(emu::StateVisitor& v) { v("path", path)("bootIndex", bootIndex); }
    };
    struct SmbiosField {
        u32 type = 0;
        std::string key, value;

        void visitState(emu::StateVisitor& v) { v("type", type)("key", key)("value", value); }
    };
    using Uuid = std::array<u8, 16>;  // In the order in which it is written.

    std::vector<Item> items;
    std::vector<OptionRom> optionRoms;
    std::vector<SmbiosField> smbiosFields;
    std::vector<std::string> smbiosFiles;
    Uuid uuid{};

    std::string firstBootOrder;  // For the first boot alone.
    bool isBootStrict = false;   // Only what has a boot index is tried.
    std::string splash;          // The path of the boot menu's picture.
    std::optional<u32> splashMilliseconds, retryMilliseconds;

    void visitState(emu::StateVisitor& v) {
        v("items", items)("optionRoms", optionRoms)("smbiosFields", smbiosFields)("smbiosFiles", smbiosFiles);
        v("uuid", uuid)("firstBootOrder", firstBootOrder)("isBootStrict", isBootStrict)("splash", splash);
        v("splashMilliseconds", splashMilliseconds)("retryMilliseconds", retryMilliseconds);
    }
};

}  // namespace glassbox::devices
