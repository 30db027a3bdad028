#include "devices/models/device_model.h"

namespace glassbox::devices {

std::span<const DeviceModel* const> deviceModels() {
    static constexpr std::array kModels{
#define MODEL(name) &(name),
#include "devices/models/model_list.inc"
#undef MODEL
    };
    return kModels;
}

}  // namespace glassbox::devices
