#include "devices/models/device_model.h"

namespace glassbox::devices {

namespace {

constexpr std::array kProperties{kDriveProperty, kSerialProperty, kBootIndexProperty};

}  // namespace

constinit const DeviceModel kIdeDisk{
    .name = "ide-hd",
    .description = "an IDE or SATA disk",
    .socket = DeviceModel::Socket::Ide,
    .properties = kProperties,
    .family = "pc",
};
constinit const DeviceModel kIdeCdrom{
    .name = "ide-cd",
    .description = "an IDE or SATA CD-ROM drive",
    .socket = DeviceModel::Socket::Ide,
    .properties = kProperties,
    .family = "pc",
};

}  // namespace glassbox::devices
