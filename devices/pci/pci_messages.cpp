// PciFunction: interrupts as messages (PCI 3.0, 6.8).

#include <algorithm>
#include <bit>

#include "devices/bytes.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

namespace {

// The fields of the MSI capability, and the bits of the first.
constexpr unsigned kControl = 2, kAddress = 4, kUpperAddress = 8, kData = 12, kMask = 16, kPending = 20,
                   kMsiBytes = 24;
constexpr u32 kEnabled = 1 << 0, kGranted = 7 << 4, kIsWide = 1 << 7, kHasMasks = 1 << 8;
constexpr unsigned kCommand = 0x04, kBusMasterBit = 2;

}  // namespace

void PciFunction::addMsi(unsigned vectors) {
    constexpr u8 kId = 0x05;
    msi_ = addCapability(kId, kMsiBytes);
    define(msi_ + kControl, 2, std::countr_zero(vectors) << 1 | kIsWide | kHasMasks, kEnabled | kGranted);
    define(msi_ + kAddress, 4, 0, ~u32{3});
    define(msi_ + kUpperAddress, 4, 0, ~u32{0});
    define(msi_ + kData, 2, 0, 0xffff);
    define(msi_ + kMask, 4, 0, lowMask(vectors));
}

void PciFunction::connectMessages(MsixTable::Sink sink) {
    if (msix_ != nullptr) {
        msix_->connect(sink);
    }
    messages_ = std::move(sink);
}

bool PciFunction::usesMsi() const { return msi_ != 0 && (config(msi_ + kControl, 2) & kEnabled) != 0; }

unsigned PciFunction::grantedVectors() const {
    const u32 asked = bitField(initial_[msi_ + kControl], 1, 3),
              granted = bitField(config_[msi_ + kControl], 4, 3);
    return 1U << std::min(asked, granted);
}

// With fewer vectors than it has asked for, the causes share them.
bool PciFunction::sendMessage(unsigned vector) {
    if (usesMsix()) {
        msix_->signal(vector);
    } else if (usesMsi()) {
        storeLittleEndian(config_, msi_ + kPending, 4,
                          config(msi_ + kPending, 4) | 1U << vector % grantedVectors());
        sendPendingMsi();
    }
    return usesMessages();
}

void PciFunction::sendPendingMsi() {
    if (!usesMsi() || !bitSet(config(kCommand, 2), kBusMasterBit)) {
        return;
    }
    const u32 pending = config(msi_ + kPending, 4), mask = config(msi_ + kMask, 4), count = grantedVectors();
    storeLittleEndian(config_, msi_ + kPending, 4, pending & mask);
    for (unsigned vector = 0; vector < count; ++vector) {
        if (bitSet(pending & ~mask, vector)) {
            messages_(littleEndian(config_, msi_ + kAddress, 8), (config(msi_ + kData, 2) & -count) | vector);
        }
    }
}

}  // namespace glassbox::devices
