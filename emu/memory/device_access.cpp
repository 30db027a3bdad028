#include "emu/memory/device_access.h"

#include <cstring>

namespace glassbox::emu {

std::optional<DeviceAccess::Target> DeviceAccess::find(const ir::Access& access, u64 physical,
                                                       unsigned bytes) const {
    const std::optional<Bus::DeviceHit> device = bus_.deviceAt(physical, bytes, access.isStore);
    if (!device) {
        return std::nullopt;
    }
    const AccessCost cost = device->target->costOf(device->offset, access.isStore);
    // The first half of an atomic must not be done again, as a free access might be.
    return Target{*device, cost.isFree() && access.needsWrite() ? AccessCost::overBus(access.isStore) : cost};
}

void DeviceAccess::charge(const AccessCost& cost) {
    ++stats_.deviceAccesses;
    cpu_.noteDeviceAccess(cost);
    cpu_.context().stopRequested = true;
}

void DeviceAccess::transfer(const Target& target, bool isStore, std::span<u8> data) {
    const ir::Meter::Span span{stats_.meter, ir::Activity::Device};
    if (!target.cost.isFree()) {
        charge(target.cost);
    }
    for (std::size_t done = 0; done < data.size(); done += sizeof(u64)) {
        const unsigned bytes = std::min(data.size() - done, sizeof(u64));
        u64 value = 0;
        if (isStore) {
            std::memcpy(&value, &data[done], bytes);
            target.device.target->write(target.device.offset + done, bytes, value);
        } else {
            value = target.device.target->read(target.device.offset + done, bytes);
            std::memcpy(&data[done], &value, bytes);
        }
    }
}

void DeviceAccess::transferAtPort(u16 port, bool isStore, std::span<u8> data) {
    const ir::Meter::Span span{stats_.meter, ir::Activity::Device};
    charge(bus_.ports().costOf(port, isStore));
    u64 value = 0;
    if (isStore) {
        std::memcpy(&value, data.data(), data.size());
        bus_.ports().write(port, data.size(), value);
    } else {
        value = bus_.ports().read(port, data.size());
        std::memcpy(data.data(), &value, data.size());
    }
}

}  // namespace glassbox::emu
