#include "devices/usb/hub.h"

#include <algorithm>

#include "devices/words.h"

namespace glassbox::devices::usb {

namespace {

// 11.24.2. A feature's number is that of its bit in a port's status and changes.
enum Feature : u8 {
    kConnection,
    kEnable,
    kSuspend,
    kReset = 4,
    kPower = 8,
    kFirstChange = 16,
    kLastChange = 20
};

}  // namespace

Hub::Hub(std::string serial)
    : Device({0x0409, 0x55aa, "USB Hub", std::move(serial), Speed::Full, {9, 0, 0}, {{kIn | 1, 2, 255}}}) {
    for (Port& port : ports_) {
        port.wake = [this] { wake(); };
    }
}

void Hub::restart() {
    for (unsigned index = 0; index < kPortCount; ++index) {
        const u16 connection = ports_[index].device != nullptr ? 1 << kConnection : 0;
        status_[index] = {static_cast<u16>(connection | 1 << kPower), connection};
    }
}

void Hub::visitState(emu::StateVisitor& v) {
    Device::visitState(v);
    v("status", status_);
}

std::string Hub::remarks() const {
    std::vector<unsigned> enabled;
    for (unsigned index = 0; index < kPortCount; ++index) {
        if (bitSet(status_[index].now, kEnable)) {
            enabled.push_back(index + 1);
        }
    }
    return enabled.empty() ? "no port is enabled" : subjectOf("port", enabled) + " enabled";
}

Device* Hub::behind(unsigned port) {
    return port - 1 < kPortCount && bitSet(status_[port - 1].now, kEnable) ? ports_[port - 1].device
                                                                           : nullptr;
}

Device* Hub::find(u8 address) {
    Device* found = Device::find(address);
    for (unsigned port = 1; port <= kPortCount && found == nullptr; ++port) {
        found = behind(port) != nullptr ? behind(port)->find(address) : nullptr;
    }
    return found;
}

Device::Reply Hub::serveClass(const Request& request, std::span<const u8> /*data*/) {
    constexpr u8 kDescriptorType = 0x29, kNoSwitchesOwnFuses = 0x0a;
    const unsigned index = request.index - 1;
    const bool isPort = index < kPortCount;
    switch (request.kind()) {
        case 0xa006:  // All its devices are removable.
            return Bytes{11, kDescriptorType, kPortCount, kNoSwitchesOwnFuses, 0, 1, 0, 0, 0, 0xff, 0xff};
        case 0xa000: return Bytes(4);
        case 0x2001: return request.value <= 1 ? Reply{Bytes{}} : std::nullopt;
        case 0xa300:
            return isPort ? Reply{Bytes{}.le(2, status_[index].now).le(2, status_[index].changes)}
                          : std::nullopt;
        case 0x2301: return isPort && clearFeature(index, request.value) ? Reply{Bytes{}} : std::nullopt;
        case 0x2303: return isPort && setFeature(index, request.value) ? Reply{Bytes{}} : std::nullopt;
        default: return std::nullopt;
    }
}

// A reset is over at once.
bool Hub::setFeature(unsigned index, u16 feature) {
    Status& status = status_[index];
    if (feature == kReset && ports_[index].device != nullptr) {
        ports_[index].device->resetBus(Speed::Full);
        status.now = (status.now & ~(1 << kSuspend)) | 1 << kEnable;
        status.changes |= 1 << kReset;
        wake();
    } else if (feature == kSuspend && bitSet(status.now, kEnable)) {
        status.now |= 1 << kSuspend;
    }
    return feature == kReset || feature == kSuspend || feature == kPower;
}

bool Hub::clearFeature(unsigned index, u16 feature) {
    Status& status = status_[index];
    if (feature >= kFirstChange && feature <= kLastChange) {
        status.changes &= ~(1 << (feature - kFirstChange));
        return true;
    }
    if (feature == kEnable) {
        status.now &= ~(1 << kEnable | 1 << kSuspend);
    } else if (feature == kSuspend) {
        status.changes |= status.now & 1 << kSuspend;
        status.now &= ~(1 << kSuspend);
        wake();
    }
    return feature == kEnable || feature == kSuspend || feature == kPower;
}

// 11.12.4: a bit for each port that has changed.
Result Hub::move(u8 /*endpointAddress*/, std::span<u8> data) {
    u32 changed = 0;
    for (unsigned index = 0; index < kPortCount; ++index) {
        changed |= status_[index].changes != 0 ? 2U << index : 0;
    }
    if (changed == 0) {
        return {Handshake::Nak};
    }
    const u32 bytes = std::min<u64>(data.size(), 2);
    storeLittleEndian(data, 0, bytes, changed);
    return {Handshake::Ack, bytes};
}

}  // namespace glassbox::devices::usb
