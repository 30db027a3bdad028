#include "devices/virtio/mmio_transport.h"

#include <algorithm>

namespace glassbox::devices::virtio {

namespace {

constexpr u32 kMagic = 0x7472'6976;   // "virt"
constexpr u32 kVendor = 0x554d'4551;  // "QEMU", which some drivers insist on.
constexpr u32 kDriverOk = 4, kFeaturesOk = 8, kNeedsReset = 64;
constexpr u32 kUsedBuffer = 1, kConfigurationChange = 2;
constexpr u64 kVersion1Feature = u64{1} << 32;

u32 halfOf(u64 value, u32 half) { return half < 2 ? value >> 32 * half : 0; }

void setHalf(u64& value, u32 half, u32 word) {
    if (half < 2) {
        value ^= u64{halfOf(value, half) ^ word} << 32 * half;
    }
}

}  // namespace

MmioTransport::MmioTransport(emu::Bus& bus, Version version, std::unique_ptr<Function> function,
                             Wiring wiring)
    : bus_(bus),
      version_(version),
      function_(std::move(function)),
      wiring_(std::move(wiring)),
      registers_(describe(version)),
      slots_(function_->queueCount()) {}

// 4.2.2 and 4.2.4. Registers that drivers only write read back, for the debugger's sake.
std::vector<emu::Register> MmioTransport::describe(Version version) {
    using namespace emu;
    using T = MmioTransport;
    std::vector<Register> rows{
        constant(0x00, "MagicValue", kMagic),
        constant(0x04, "Version", static_cast<u32>(version)),
        readOnly(0x08, "DeviceID", &T::deviceId),
        constant(0x0c, "VendorID", kVendor),
        readOnly(0x10, "DeviceFeatures", &T::deviceFeatures),
        readWrite(0x14, "DeviceFeaturesSel", &T::deviceFeatureSelector_),
        writeOnly(0x20, "DriverFeatures", &T::setDriverFeatures),
        readWrite(0x24, "DriverFeaturesSel", &T::driverFeatureSelector_),
        readWrite(0x30, "QueueSel", &T::queueSelector_),
        readOnly(0x34, "QueueNumMax", &T::mostEntries),
        readWrite(0x38, "QueueNum", &T::queueSize, &T::setQueueSize),
        writeOnly(0x50, "QueueNotify", &T::notify),
        readOnly(0x60, "InterruptStatus", &T::interruptCauses_),
        writeOnly(0x64, "InterruptACK", &T::acknowledge),
        readWrite(0x70, "Status", &T::status_, &T::setStatus),
    };
    const std::vector legacy{
        readWrite(0x28, "GuestPageSize", &T::pageBytes_),
        writeOnly(0x3c, "QueueAlign", &T::setAlignment),
        readWrite(0x40, "QueuePFN", &T::pageNumber, &T::setPageNumber),
    };
    const auto address = []<u64 Queue::*kAddress>(u32 offset, std::string_view name) {
        return readWrite(offset, name, &T::addressHalf<kAddress>, &T::setAddressHalf<kAddress>).words(2);
    };
    const std::vector modern{
        readWrite(0x44, "QueueReady", &T::queueReady, &T::setQueueReady),
        address.operator()<&Queue::descriptors>(0x80, "QueueDesc"),
        address.operator()<&Queue::availableRing>(0x90, "QueueDriver"),
        address.operator()<&Queue::usedRing>(0xa0, "QueueDevice"),
        constant(0xfc, "ConfigGeneration", 0),
    };
    for (const Register& row : version == Version::Legacy ? legacy : modern) {
        rows.insert(std::ranges::upper_bound(rows, row.offset, {}, &Register::offset), row);
    }
    return rows;
}

std::span<const emu::Register> MmioTransport::registers() const { return registers_; }

void MmioTransport::reset() {
    pageBytes_ = 0;
    setStatus(0);
}

void MmioTransport::visitState(emu::StateVisitor& v) {
    v("driverFeatures", driverFeatures_)("deviceFeatureSelector", deviceFeatureSelector_);
    v("driverFeatureSelector", driverFeatureSelector_)("queueSelector", queueSelector_);
    v("pageBytes", pageBytes_)("interruptCauses", interruptCauses_)("status", status_);
    for (unsigned index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        v.enter(fmt::format("slot{}", index));
        v("queue", slot.queue)("alignment", slot.alignment)("pageNumber", slot.pageNumber);
        v.leave();
    }
}

void MmioTransport::changeSelected(const std::function<void(Slot&)>& change) {
    if (selected() == nullptr) {
        return log().error("there is no queue {}", queueSelector_);
    }
    change(slots_[queueSelector_]);
}

u64 MmioTransport::offeredFeatures() const { return version_ == Version::Modern ? kVersion1Feature : 0; }

u32 MmioTransport::deviceFeatures() const { return halfOf(offeredFeatures(), deviceFeatureSelector_); }

void MmioTransport::setDriverFeatures(u32 word) { setHalf(driverFeatures_, driverFeatureSelector_, word); }

void MmioTransport::setQueueSize(u32 size) {
    changeSelected([size](Slot& slot) { slot.queue.size = size; });
}

void MmioTransport::setAlignment(u32 bytes) {
    changeSelected([bytes](Slot& slot) { slot.alignment = bytes; });
}

void MmioTransport::setPageNumber(u32 number) {
    changeSelected([&](Slot& slot) {
        slot.pageNumber = number;
        slot.queue = {.size = slot.queue.size, .isReady = number != 0};
        slot.queue.layOutLegacy(u64{number} * pageBytes_, slot.alignment);
    });
}

void MmioTransport::setQueueReady(u32 value) {
    changeSelected([value](Slot& slot) { slot.queue.isReady = value != 0; });
}

template <u64 Queue::*kAddress>
u32 MmioTransport::addressHalf(unsigned half) const {
    return selected() != nullptr ? halfOf(selected()->queue.*kAddress, half) : 0;
}

template <u64 Queue::*kAddress>
void MmioTransport::setAddressHalf(unsigned half, u32 value) {
    changeSelected([&](Slot& slot) { setHalf(slot.queue.*kAddress, half, value); });
}

// 3.1.2: legacy drivers use the device before they set DRIVER_OK.
void MmioTransport::notify(u32 index) {
    const bool isDriven = version_ == Version::Legacy || (status_ & kDriverOk) != 0;
    if (index >= slots_.size() || !slots_[index].queue.isReady || !isDriven || (status_ & kNeedsReset) != 0) {
        return log().error("queue {} is notified, but is not running", index);
    }
    try {
        interruptCauses_ |= function_->serve(index, slots_[index].queue, bus_) ? kUsedBuffer : 0;
    } catch (const DriverError& error) {  // 2.1.2
        log().error("queue {}: {}", index, error.what());
        status_ |= kNeedsReset;
        interruptCauses_ |= (status_ & kDriverOk) != 0 ? kConfigurationChange : 0;
    }
    driveLine();
    wiring_.afterWork();
}

void MmioTransport::acknowledge(u32 causes) {
    interruptCauses_ &= ~causes;
    driveLine();
}

// A reset keeps GuestPageSize, which Linux writes once, before its first reset.
void MmioTransport::setStatus(u32 status) {
    if (status == 0) {
        std::ranges::fill(slots_, Slot{});
        driverFeatures_ = 0;
        deviceFeatureSelector_ = driverFeatureSelector_ = queueSelector_ = interruptCauses_ = status_ = 0;
        return driveLine();
    }
    const bool acceptsFeatures = (driverFeatures_ & ~offeredFeatures()) == 0;  // 2.2.2
    status_ = (status_ & kNeedsReset) | (status & ~kNeedsReset & ~(acceptsFeatures ? 0 : kFeaturesOk));
}

}  // namespace glassbox::devices::virtio
