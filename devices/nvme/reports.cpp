// Controller: what it tells of itself, by Identify (5.15) and in its logs (5.14).

#include <algorithm>
#include <bit>

#include "devices/nvme/controller.h"

namespace glassbox::devices::nvme {

namespace {

constexpr u64 kIdentityBytes = 4096, kLogBytes = 512;
constexpr std::string_view kFirmware = "1.0";

// A structure whose fields the specification gives by their offsets.
struct Layout : Bytes {
    Bytes& at(u64 offset) {
        resize(offset);
        return *this;
    }
};

// An EUI-64 that is locally administered, and the same in every run.
u64 identifierOf(std::string_view serial, u32 id) {
    u32 hash = 0;
    for (const char letter : serial) {
        hash = hash * 31 + static_cast<u8>(letter);
    }
    return u64{0x5254} << 48 | u64{hash} << 16 | id;
}

}  // namespace

Outcome Controller::identify(const Command& command) {
    enum Structure : u8 { kNamespace, kController, kActiveNamespaces, kIdentifiers };
    constexpr u8 kEui64 = 1;
    const u32 id = command.namespaceId();
    Bytes data;
    switch (static_cast<u8>(command.word(10))) {
        case kNamespace:
            require(id - 1 < kMostNamespaces, Status::InvalidNamespace);
            data = identifyNamespace(id);
            break;
        case kController: data = identifyController(); break;
        case kActiveNamespaces:
            require(id < Command::kAllNamespaces - 1, Status::InvalidNamespace);
            for (auto next = namespaces_.upper_bound(id); next != namespaces_.end(); ++next) {
                data.le(4, next->first);
            }
            break;
        case kIdentifiers:
            require(namespaces_.contains(id), Status::InvalidNamespace);
            data.add({kEui64, 8, 0, 0}).be(8, identifierOf(serial_, id));
            break;
        default: throw Refusal{Status::InvalidField};
    }
    data.resize(kIdentityBytes);
    return send(command, data);
}

// Figure 247
Bytes Controller::identifyController() const {
    constexpr u8 kForIo = 1, kOneFixedSlot = 0x03, kLogsHaveOffsets = 1 << 2, kCacheFlushedAsWhole = 0x07;
    constexpr u16 kCompare = 1 << 0, kDataSets = 1 << 2, kWriteZeros = 1 << 3, kFeatureSelection = 1 << 4;
    Layout data;
    data.le(2, kVendorId)
        .le(2, 0x1af4)
        .text(serial_, kSerialBytes, ' ')
        .text("GLASSBOX NVMe", 40, ' ')
        .text(kFirmware, 8, ' ');
    data.at(77)
        .le(1, std::countr_zero(kMostTransferBytes / 4096))
        .le(2, 0)
        .le(4, kVersion);  // MDTS, CNTLID, VER
    data.at(111).le(1, kForIo);
    data.at(258).add(
        {3, kMostEventRequests - 1, kOneFixedSlot, kLogsHaveOffsets, kErrorEntries - 1});  // From ACL on
    data.at(266).le(2, 343).le(2, 373);                                                    // WCTEMP, CCTEMP
    data.at(512).add({0x66, 0x44, 0, 0}).le(4, kMostNamespaces);                           // SQES, CQES, NN
    data.le(2, kCompare | kDataSets | kWriteZeros | kFeatureSelection).zeros(3).le(1, kCacheFlushedAsWhole);
    // 7.9: the form of a name that is made of the other fields.
    data.at(768).text(fmt::format("nqn.2014.08.org.nvmexpress:{:04x}1af4{:<20}{:<40}", kVendorId, serial_,
                                  "GLASSBOX NVMe"));
    return data.at(2048).le(2, 100);  // The one state of power takes a watt.
}

// Figure 245. That of a namespace which is not active is all zeros.
Bytes Controller::identifyNamespace(u32 id) const {
    constexpr u8 kZerosAfterEitherDiscard = 0x09, kHasPreferredSizes = 1 << 4;
    const auto found = namespaces_.find(id);
    if (found == namespaces_.end()) {
        return {};
    }
    const BlockStore& store = found->second;
    Layout data;
    data.le(8, store.blockCount()).le(8, store.blockCount()).le(8, store.blockCount());
    data.at(24).le(1, kHasPreferredSizes);
    data.at(33).le(1, store.takesDiscards() ? kZerosAfterEitherDiscard : 0);
    data.at(64);
    for (unsigned field = 0; field < 5; ++field) {  // From NPWG to NOWS
        data.le(2, store.blocksInPhysical() - 1);
    }
    data.at(99).le(1, store.disk().isReadOnly() ? 1 : 0);
    data.at(120).be(8, identifierOf(serial_, id));
    return data.le(2, 0).le(1, std::countr_zero(store.blockBytes()));  // Its one format.
}

Outcome Controller::getLogPage(const Command& command) {
    enum Page : u8 { kErrors = 1, kHealth, kFirmwareSlots };
    constexpr u64 kErrorBytes = 64, kUnitBytes = 512'000;
    const u8 page = command.word(10);
    const u64 bytes = 4 * ((u64{command.low(11)} << 16 | command.high(10)) + 1),
              offset = command.twoWords(12);
    Layout data;
    if (page == kErrors) {
        for (const Error& error : errors_) {
            data.le(8, error.number).le(2, error.queue).le(2, error.command).le(2, error.status << 1);
            data.le(2, error.number != 0 ? UINT16_MAX : 0).align(kErrorBytes);  // It does not tell the field.
        }
    } else if (page == kHealth) {
        require(command.namespaceId() == 0 || command.namespaceId() == Command::kAllNamespaces);
        const auto units = [](u64 count) { return roundUp(count, kUnitBytes) / kUnitBytes; };
        data.le(1, isTemperatureOutOfBounds() ? 2 : 0)
            .le(2, kKelvin)
            .add({100, 10});  // All of its spare is left.
        data.at(32).le(8, units(counters_.bytesRead));
        data.at(48).le(8, units(counters_.bytesWritten));
        data.at(64).le(8, counters_.reads);
        data.at(80).le(8, counters_.writes);
        data.at(128).le(8, std::chrono::duration_cast<std::chrono::hours>(clock_.now()).count());
        data.at(160).le(8, counters_.mediaErrors);
        data.at(176).le(8, errors_[0].number).align(kLogBytes);
    } else {
        require(page == kFirmwareSlots, Status::InvalidLogPage);
        data.le(8, 1).text(kFirmware, 8, ' ').align(kLogBytes);
    }
    require(offset % 4 == 0 && offset < data.size() && bytes <= kMostTransferBytes);
    if (const bool retainsEvent = bitSet(command.word(10), 15); !retainsEvent) {
        maskedEvents_ &= ~(1U << (page - 1));
    }
    data.resize(offset + bytes);
    workDone_ += bytes;
    return send(command, std::span{data}.subspan(offset));
}

}  // namespace glassbox::devices::nvme
