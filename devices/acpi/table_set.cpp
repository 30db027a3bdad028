#include "devices/acpi/table_set.h"

namespace glassbox::devices {

namespace {

constexpr std::string_view kTablesFile = "etc/acpi/tables", kRootFile = "etc/acpi/rsdp", kOem = "GLASS ";
constexpr u32 kAllocate = 1, kAddPointer = 2, kAddChecksum = 3, kCommandBytes = 128;
constexpr u8 kHighMemory = 1, kBiosSegment = 2;
constexpr u32 kFacsBytes = 64;

}  // namespace

AcpiTableSet::AcpiTableSet() {
    command(kAllocate, kRootFile, Bytes{}.le(4, 16).le(1, kBiosSegment));
    command(kAllocate, kTablesFile, Bytes{}.le(4, kFacsBytes).le(1, kHighMemory));
}

void AcpiTableSet::command(u32 code, std::string_view file, const Bytes& operands) {
    script_.le(4, code).text(file, FwCfg::kNameBytes).add(operands).align(kCommandBytes);
}

void AcpiTableSet::link(std::string_view file, u32 field) {
    command(kAddPointer, file, Bytes{}.text(kTablesFile, FwCfg::kNameBytes).le(4, field).le(1, 4));
}

void AcpiTableSet::checksum(std::string_view file, u32 field, u32 start, u32 bytes) {
    command(kAddChecksum, file, Bytes{}.le(4, field).le(4, start).le(4, bytes));
}

AcpiTableSet::Offset AcpiTableSet::addFacs() {
    const Offset start = tables_.align(kFacsBytes).size();
    tables_.text("FACS").le(4, kFacsBytes).align(kFacsBytes);
    return start;
}

AcpiTableSet::Offset AcpiTableSet::addUnlisted(std::string_view signature, const Bytes& body,
                                               const Pointers& pointers) {
    constexpr u32 kChecksumField = 9;
    const Offset start = tables_.align(8).size();
    const u32 length = kHeaderBytes + body.size();
    tables_.text(signature)
        .le(4, length)
        .add({1, 0})
        .text(kOem)
        .text("GLASSBOX")
        .le(4, 1)
        .text("GLBX")
        .le(4, 1)
        .add(body);
    for (const u32 field : pointers) {
        link(kTablesFile, start + kHeaderBytes + field);
    }
    checksum(kTablesFile, start + kChecksumField, start, length);
    return start;
}

void AcpiTableSet::add(std::string_view signature, const Bytes& body, const Pointers& pointers) {
    listed_.le(4, addUnlisted(signature, body, pointers));
}

Bytes AcpiTableSet::finish() {
    constexpr u32 kChecksumField = 8, kRsdtField = 16;
    Pointers entries;
    for (u32 field = 0; field < listed_.size(); field += 4) {
        entries.push_back(field);
    }
    Bytes root =
        Bytes{}.text("RSD PTR ").zeros(1).text(kOem).zeros(1).le(4, addUnlisted("RSDT", listed_, entries));
    link(kRootFile, kRsdtField);
    checksum(kRootFile, kChecksumField, 0, root.size());
    return root;
}

FwCfg::Key AcpiTableSet::publish(FwCfg& fwCfg) && {
    fwCfg.addFile(kRootFile, finish());
    fwCfg.addFile("etc/table-loader", std::move(script_));
    return fwCfg.addFile(kTablesFile, std::move(tables_));
}

void AcpiTableSet::republish(FwCfg& fwCfg, FwCfg::Key key) && {
    finish();
    fwCfg.add(key, std::move(tables_));
}

}  // namespace glassbox::devices
