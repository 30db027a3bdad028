#include "devices/boards/smbios.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

namespace glassbox::devices {

namespace {

using Field = FirmwareConfig::SmbiosField;

enum Type : u8 {
    kBios,
    kSystem,
    kBaseboard,
    kChassis,
    kProcessor,
    kOemStrings = 11,
    kMemoryArray = 16,
    kMemoryDevice,
    kMappedRange = 19,
    kBootStatus = 32,
    kEnd = 127,
};

// A field that -smbios can set.
struct Slot {
    enum class Form : u8 { Text, NumberedText, Word, Quad, Release, UefiFlag, Strings };

    u8 type;
    std::string_view key;
    u8 offset;
    Form form = Form::Text;
    std::string_view usual;
};
using Form = Slot::Form;
constexpr std::string_view kMaker = "Glassbox";
constexpr auto kSlots = std::to_array<Slot>({
    {kBios, "vendor", 0x04},
    {kBios, "version", 0x05},
    {kBios, "date", 0x08},
    {kBios, "uefi", 0x13, Form::UefiFlag},
    {kBios, "release", 0x14, Form::Release},
    {kSystem, "manufacturer", 0x04, Form::Text, kMaker},
    {kSystem, "product", 0x05, Form::Text, "Virtual Machine"},
    {kSystem, "version", 0x06},
    {kSystem, "serial", 0x07},
    {kSystem, "sku", 0x19},
    {kSystem, "family", 0x1a},
    {kBaseboard, "manufacturer", 0x04, Form::Text, kMaker},
    {kBaseboard, "product", 0x05},
    {kBaseboard, "version", 0x06},
    {kBaseboard, "serial", 0x07},
    {kBaseboard, "asset", 0x08},
    {kBaseboard, "location", 0x0a},
    {kChassis, "manufacturer", 0x04, Form::Text, kMaker},
    {kChassis, "version", 0x06},
    {kChassis, "serial", 0x07},
    {kChassis, "asset", 0x08},
    {kChassis, "sku", 0x15},
    {kProcessor, "sock_pfx", 0x04, Form::NumberedText, "CPU"},
    {kProcessor, "manufacturer", 0x07, Form::Text, kMaker},
    {kProcessor, "processor-id", 0x08, Form::Quad},
    {kProcessor, "version", 0x10},
    {kProcessor, "max-speed", 0x14, Form::Word, "2000"},
    {kProcessor, "current-speed", 0x16, Form::Word, "2000"},
    {kProcessor, "serial", 0x20},
    {kProcessor, "asset", 0x21},
    {kProcessor, "part", 0x22},
    {kOemStrings, "value", 0x04, Form::Strings},
    {kMemoryDevice, "loc_pfx", 0x10, Form::NumberedText, "DIMM"},
    {kMemoryDevice, "bank", 0x11},
    {kMemoryDevice, "speed", 0x15, Form::Word},
    {kMemoryDevice, "manufacturer", 0x17, Form::Text, kMaker},
    {kMemoryDevice, "serial", 0x18},
    {kMemoryDevice, "asset", 0x19},
    {kMemoryDevice, "part", 0x1a},
});

constexpr unsigned kHeaderBytes = 4;
constexpr u16 kNoHandle = 0xffff, kNoErrorHandle = 0xfffe;
constexpr u8 kOther = 1, kUnknown = 2, kSafe = 3;

u16 handleOf(u8 type, unsigned number = 0) { return type << 8 | number; }

u64 parseNumber(std::string_view key, std::string_view text, u64 most) {
    const bool isHex = text.starts_with("0x");
    u64 number = 0;
    const auto [end, error] =
        std::from_chars(text.begin() + (isHex ? 2 : 0), text.end(), number, isHex ? 16 : 10);
    if (error != std::errc{} || end != text.end() || number > most) {
        throw emu::InputError(fmt::format("expected a number up to {} for {}=", most, key));
    }
    return number;
}

// One structure, whose strings follow its fields.
class Structure {
public:
    // `fields` are those after the header.
    Structure(u8 type, unsigned number, const Bytes& fields)
        : number_(number),
          fields_(Bytes{}
                      .le(1, type)
                      .le(1, kHeaderBytes + fields.size())
                      .le(2, handleOf(type, number))
                      .add(fields)) {}

    void set(const Slot& slot, std::string_view value) {
        const std::size_t dot = value.find('.');
        switch (slot.form) {
            case Form::Word:
                return storeLittleEndian(fields_, slot.offset, 2, parseNumber(slot.key, value, 0xffff));
            case Form::Quad:
                return storeLittleEndian(fields_, slot.offset, 8, parseNumber(slot.key, value, ~u64{0}));
            case Form::Release:
                fields_[slot.offset] = parseNumber(slot.key, value.substr(0, dot), 0xff);
                fields_[slot.offset + 1] =
                    dot == std::string_view::npos ? 0 : parseNumber(slot.key, value.substr(dot + 1), 0xff);
                return;
            case Form::UefiFlag:
                if (value != "on" && value != "off") {
                    throw emu::InputError("expected uefi=on or uefi=off");
                }
                fields_[slot.offset] |= value == "on" ? 1 << 3 : 0;
                return;
            case Form::NumberedText: return addString(slot.offset, fmt::format("{} {}", value, number_));
            default: return addString(slot.offset, value);
        }
    }
    Bytes finish() const { return Bytes{fields_}.add(strings_).zeros(strings_.empty() ? 2 : 1); }

private:
    // The field holds the string's number, which in type 11 is also their count.
    void addString(unsigned offset, std::string_view text) {
        if (stringCount_ == UINT8_MAX || text.find('\0') != std::string_view::npos) {
            throw emu::InputError("an SMBIOS structure has at most 255 strings, with no zero byte in them");
        }
        if (!text.empty()) {
            strings_.text(text).zeros(1);
            fields_[offset] = ++stringCount_;
        }
    }

    unsigned number_, stringCount_ = 0;
    Bytes fields_, strings_;
};

class Tables {
public:
    explicit Tables(const BoardConfig& config) : fields_(config.firmware.smbiosFields) {
        for (const std::string& path : config.firmware.smbiosFiles) {
            addFile(config.media->openFile("SMBIOS file", path));
        }
    }

    bool isDescribed(u8 type) const { return std::ranges::count(fields_, type, &Field::type) != 0; }

    // A file's structure takes the place of ours.
    void add(u8 type, const Bytes& fields, unsigned number = 0) {
        if (typesOfFiles_.contains(type)) {
            if (isDescribed(type)) {
                throw emu::InputError(fmt::format("-smbios: type {} has both a file and fields", type));
            }
            return;
        }
        Structure structure{type, number, fields};
        for (const Slot& slot : kSlots) {
            if (slot.type == type) {
                fill(structure, slot);
            }
        }
        append(structure.finish());
    }

    void publish(FwCfg& fwCfg, SmbiosAnchor anchor) const {
        if (anchor == SmbiosAnchor::Narrow && bytes_.size() > UINT16_MAX) {
            throw emu::InputError("-smbios: the tables are larger than the limit of 64 KiB");
        }
        // 5.2. The firmware fills in the address and the checksums.
        Bytes entry = Bytes{}.text("_SM3_").add({0, 24, 3, 0, 0, 1, 0}).le(4, bytes_.size()).zeros(8);
        if (anchor == SmbiosAnchor::Narrow) {
            entry = Bytes{}.text("_SM_").add({0, 31, 2, 8}).le(2, largest_).zeros(6).text("_DMI_").zeros(1);
            entry.le(2, bytes_.size()).zeros(4).le(2, count_).le(1, 0x28);
        }
        fwCfg.addFile("etc/smbios/smbios-tables", bytes_);
        fwCfg.addFile("etc/smbios/smbios-anchor", entry);
    }

private:
    // Of a field that is given twice, the last counts.
    void fill(Structure& structure, const Slot& slot) const {
        std::optional<std::string_view> value = slot.usual.empty() ? std::nullopt : std::optional{slot.usual};
        for (const Field& field : fields_) {
            if (field.type == slot.type && field.key == slot.key && slot.form == Form::Strings) {
                structure.set(slot, field.value);
            } else if (field.type == slot.type && field.key == slot.key) {
                value = field.value;
            }
        }
        if (value) {
            structure.set(slot, *value);
        }
    }

    void addFile(const emu::File& file) {
        if (file.size() > UINT16_MAX) {
            file.fail("larger than the limit of 64 KiB");
        }
        const Bytes contents = Bytes{}.add(file.contents());
        for (std::span<const u8> rest = contents; !rest.empty();) {
            std::size_t end = littleEndian(rest, 1, 1);
            const bool hasHeader = end >= kHeaderBytes;
            while (end + 2 <= rest.size() && littleEndian(rest, end, 2) != 0) {
                ++end;
            }
            if (!hasHeader || end + 2 > rest.size()) {
                file.fail("truncated, or not an SMBIOS structure that ends in two zero bytes");
            }
            if (rest[0] != kEnd) {
                typesOfFiles_.insert(rest[0]);
                append(rest.first(end + 2));
            }
            rest = rest.subspan(end + 2);
        }
    }

    void append(std::span<const u8> structure) {
        bytes_.add(structure);
        largest_ = std::max(largest_, structure.size());
        ++count_;
    }

    std::span<const Field> fields_;
    std::set<u8> typesOfFiles_;
    Bytes bytes_;
    std::size_t largest_ = 0, count_ = 0;
};

// 7.2.1: its first three groups are little-endian.
Bytes uuidField(FirmwareConfig::Uuid uuid) {
    Bytes field =
        Bytes{}.le(4, bigEndian(uuid, 0, 4)).le(2, bigEndian(uuid, 4, 2)).le(2, bigEndian(uuid, 6, 2));
    return field.add(std::span{uuid}.subspan(8));
}

// 7.1 to 7.4
void addSystem(Tables& tables, const FirmwareConfig& firmware) {
    constexpr u8 kNoCharacteristics = 0x08, kIsVirtual = 0x14, kByPowerSwitch = 6, kHosts = 1,
                 kMainboard = 0x0a;
    if (tables.isDescribed(kBios)) {
        tables.add(kBios, Bytes{}
                              .le(2, 0)
                              .le(2, 0xe800)
                              .zeros(2)
                              .le(8, kNoCharacteristics)
                              .add({0, kIsVirtual, 0, 0, 0xff, 0xff}));
    }
    tables.add(kSystem, Bytes(4).add(uuidField(firmware.uuid)).add({kByPowerSwitch, 0, 0}));
    if (tables.isDescribed(kBaseboard)) {
        tables.add(kBaseboard, Bytes(5).add({kHosts, 0}).le(2, handleOf(kChassis)).add({kMainboard, 0}));
    }
    tables.add(kChassis, Bytes{0, kOther, 0, 0, 0, kSafe, kSafe, kSafe, kUnknown}.zeros(9));
}

// 7.5
void addProcessors(Tables& tables, const BoardConfig& config) {
    constexpr u8 kCentral = 3, kIsPopulatedAndOn = 0x41;
    const u32 cores = config.topology.cores * config.topology.clusters,
              threads = cores * config.topology.threads;
    Bytes fields = Bytes{0, kCentral, kOther}.zeros(17).add({kIsPopulatedAndOn, kOther});
    fields.le(2, kNoHandle).le(2, kNoHandle).le(2, kNoHandle).zeros(3);
    fields.le(1, cores).le(1, cores).le(1, threads).le(2, kUnknown).le(2, kOther);
    for (unsigned socket = 0; socket * threads < config.cpuCount; ++socket) {
        tables.add(kProcessor, fields, socket);
    }
}

// 7.17, 7.18 and 7.20
void addMemory(Tables& tables, u64 ramBytes, std::span<const RamRange> ram) {
    constexpr u64 kModuleBytes = u64{16} << 30;
    constexpr u8 kSystemMemory = 3, kNoCorrection = 3, kDimm = 9, kRam = 7;
    const u64 modules = roundUp(ramBytes, kModuleBytes) / kModuleBytes;
    tables.add(kMemoryArray, Bytes{kOther, kSystemMemory, kNoCorrection}
                                 .le(4, ramBytes >> 10)
                                 .le(2, kNoErrorHandle)
                                 .le(2, modules)
                                 .zeros(8));
    for (unsigned module = 0; module < modules; ++module) {
        const u64 bytes = std::min(kModuleBytes, ramBytes - module * kModuleBytes);
        Bytes fields = Bytes{}.le(2, handleOf(kMemoryArray)).le(2, kNoErrorHandle).le(2, 64).le(2, 64);
        fields.le(2, bytes >> 20).add({kDimm, 0, 0, 0, kRam}).le(2, 1 << kOther).zeros(19);
        tables.add(kMemoryDevice, fields, module);
    }
    for (unsigned number = 0; const auto& [base, bytes] : ram) {
        if (bytes != 0) {
            Bytes fields = Bytes{}.le(4, base >> 10).le(4, (base + bytes - 1) >> 10);
            tables.add(kMappedRange, fields.le(2, handleOf(kMemoryArray)).le(1, 1).zeros(16), number++);
        }
    }
}

}  // namespace

void checkSmbiosField(const Field& field) {
    const auto* slot = std::ranges::find_if(
        kSlots, [&](const Slot& each) { return each.type == field.type && each.key == field.key; });
    if (std::ranges::count(kSlots, field.type, &Slot::type) == 0) {
        throw emu::InputError(
            "the types with fields are 0, 1, 2, 3, 4, 11 and 17; give any other with file=");
    }
    if (slot == kSlots.end()) {
        throw emu::InputError(fmt::format("type {} has no field {}", field.type, emu::quote(field.key)));
    }
    Structure{slot->type, 0, Bytes(slot->offset + 8)}.set(*slot, field.value);
}

void publishSmbios(FwCfg& fwCfg, const BoardConfig& config, SmbiosAnchor anchor,
                   std::span<const RamRange> ram) {
    constexpr FwCfg::Key kUuid{2};
    const FirmwareConfig& firmware = config.firmware;
    if (firmware.smbiosFields.empty() && firmware.smbiosFiles.empty() &&
        firmware.uuid == FirmwareConfig::Uuid{}) {
        return;
    }
    Tables tables{config};
    addSystem(tables, firmware);
    addProcessors(tables, config);
    if (tables.isDescribed(kOemStrings)) {
        tables.add(kOemStrings, Bytes(1));
    }
    addMemory(tables, config.ramBytes, ram);
    tables.add(kBootStatus, Bytes(7));
    tables.add(kEnd, {});
    tables.publish(fwCfg, anchor);
    fwCfg.add(kUuid, Bytes{}.add(firmware.uuid));
}

}  // namespace glassbox::devices
