// Device: the standard descriptors (9.6).

#include <bit>

#include "devices/usb/device.h"

namespace glassbox::devices::usb {

namespace {

enum Type : u8 {
    kDevice = 1,
    kConfiguration,
    kString,
    kInterface,
    kEndpoint,
    kQualifier,
    kOtherSpeed,
    kObjectStore = 15,
    kCapability,
    kCompanion = 48,
};
enum StringIndex : u8 { kLanguages, kMaker, kProduct, kSerial };
constexpr u8 kHubClass = 9;

Bytes described(u8 type, const Bytes& fields) {
    return Bytes{}.le(1, 2 + fields.size()).le(1, type).add(fields);
}

// One that begins with the length of itself and of those that follow it.
Bytes headed(u8 type, const Bytes& fields, const Bytes& following) {
    return described(type, Bytes{}.le(2, 4 + fields.size() + following.size()).add(fields)).add(following);
}

Bytes stringOf(std::string_view text) {
    constexpr std::size_t kMostLetters = 126;
    Bytes letters;
    for (const char letter : text.substr(0, kMostLetters)) {
        letters.le(2, static_cast<u8>(letter));
    }
    return described(kString, letters);
}

// USB 3.0, 9.6.2: the extension of USB 2.0, and the speeds from full to super.
Bytes objectStore() {
    return headed(
        kObjectStore, {2},
        described(kCapability, {2, 2, 0, 0, 0}).add(described(kCapability, {3, 0, 0x0e, 0, 1, 10, 32, 0})));
}

}  // namespace

Device::Reply Device::descriptor(u8 type, u8 index) const {
    constexpr u16 kEnglish = 0x0409;
    const bool hasOtherSpeed = description_.fastest != Speed::Full && speed_ != Speed::Super;
    if (type == kDevice || (type == kQualifier && hasOtherSpeed)) {
        return identification(type);
    }
    if (type == kConfiguration && index == 0) {
        return configurationAt(speed_, type);
    }
    if (type == kOtherSpeed && index == 0 && hasOtherSpeed) {
        return configurationAt(speed_ == Speed::Full ? Speed::High : Speed::Full, type);
    }
    if (type == kObjectStore && speed_ == Speed::Super) {
        return objectStore();
    }
    if (type != kString || index > kSerial) {
        return std::nullopt;
    }
    if (index == kLanguages) {
        return described(kString, Bytes{}.le(2, kEnglish));
    }
    return stringOf(index == kMaker     ? "Glassbox"
                    : index == kProduct ? description_.name
                                        : description_.serial);
}

// A qualifier tells what would be at the other speed.
Bytes Device::identification(u8 type) const {
    const bool isFull = (speed_ == Speed::Full) == (type == kDevice), isSuper = speed_ == Speed::Super;
    const u16 version = isSuper ? 0x0300 : description_.fastest == Speed::Full ? 0x0110 : 0x0200;
    Bytes fields;
    fields.le(2, version).le(3, description_.interfaceClass[0] == kHubClass ? kHubClass : 0);
    fields.le(1, isSuper  ? 9
                 : isFull ? 8
                          : 64);  // The size of a control packet, or at super speed its exponent.
    if (type == kQualifier) {
        return described(type, fields.add({1, 0}));
    }
    fields.le(2, description_.vendor).le(2, description_.product).le(2, 0x0100);
    return described(type, fields.add({kMaker, kProduct, kSerial, 1}));
}

Bytes Device::configurationAt(Speed speed, u8 type) const {
    constexpr u8 kBulk = 2, kInterrupt = 3, kSelfPowered = 0xc0, kLongestBurst = 15;
    constexpr std::array<u16, 3> kBulkBytes{64, 512, 1024};
    Bytes rest =
        described(kInterface,
                  Bytes{0, 0}.le(1, description_.endpoints.size()).add(description_.interfaceClass).le(1, 0));
    rest.add(description_.classDescriptor);
    for (const Endpoint& endpoint : description_.endpoints) {
        const bool isBulk = endpoint.interruptBytes == 0;
        // Above full speed, an interval is one more than the exponent of its microframes.
        const u8 interval =
            speed == Speed::Full ? endpoint.milliseconds : std::bit_width(8U * endpoint.milliseconds);
        Bytes fields{endpoint.address, isBulk ? kBulk : kInterrupt};
        fields.le(2, isBulk ? kBulkBytes.at(static_cast<u8>(speed)) : endpoint.interruptBytes)
            .le(1, interval);
        rest.add(described(kEndpoint, fields));
        if (speed == Speed::Super) {
            rest.add(described(kCompanion,
                               Bytes{}.le(2, isBulk ? kLongestBurst : 0).le(2, endpoint.interruptBytes)));
        }
    }
    return headed(type, {1, 1, 0, kSelfPowered, 0}, rest);
}

}  // namespace glassbox::devices::usb
