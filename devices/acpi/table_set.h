#pragma once

#include "devices/paravirtual/fw_cfg.h"

namespace glassbox::devices {

// ACPI tables for firmware to place. It follows the script etc/table-loader, which has it allocate them, link
// them and work out their checksums.
class AcpiTableSet {
public:
    static constexpr u32 kHeaderBytes = 36;
    using Offset = u32;
    // A 32-bit field in a table's body that points to an earlier table, and holds its Offset.
    using Pointers = std::vector<u32>;

    AcpiTableSet();

    Offset addFacs();
    Offset addUnlisted(std::string_view signature, const Bytes& body, const Pointers& pointers = {});
    // Lists it in the RSDT.
    void add(std::string_view signature, const Bytes& body, const Pointers& pointers = {});
    // Returns the key of the file that holds the tables.
    FwCfg::Key publish(FwCfg& fwCfg) &&;
    // In place of a set that was published with the same layout.
    void republish(FwCfg& fwCfg, FwCfg::Key key) &&;

private:
    // Adds the RSDT, and returns the RSDP.
    Bytes finish();
    void command(u32 code, std::string_view file, const Bytes& operands);
    void link(std::string_view file, u32 field);
    void checksum(std::string_view file, u32 field, u32 start, u32 bytes);

    Bytes tables_, script_, listed_;
};

}  // namespace glassbox::devices
