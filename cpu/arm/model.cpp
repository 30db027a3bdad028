#include "cpu/arm/model.h"

#include <algorithm>

namespace glassbox::arm {
namespace {

// clang-format off
constexpr std::array kModels{
    //    name          compatible        MIDR        CTR          L1 data     L1 code     L2           PA  Cortex LSE    FP16
    Model{"cortex-a53", "arm,cortex-a53", 0x410fd034, 0x84448004, {0x700fe01a, 0x201fe00a, 0x707fe07a}, 40, true,  false, false},
    Model{"cortex-a57", "arm,cortex-a57", 0x411fd070, 0x8444c004, {0x701fe00a, 0x201fe012, 0x70ffe07a}, 44, true,  false, false},
    Model{"cortex-a72", "arm,cortex-a72", 0x410fd083, 0x8444c004, {0x701fe00a, 0x201fe012, 0x707fe07a}, 44, true,  false, false},
    // Implementer 0 is reserved for software. CTR.IDC and DIC say that code needs no cache maintenance.
    Model{"max",        "arm,armv8",      0x000f0470, 0xb444c004, {0x701fe00a, 0x201fe012, 0x70ffe07a}, 48, false, true,  true},
};
// clang-format on

}  // namespace

std::span<const Model> models() { return kModels; }

const Model* findModel(std::string_view name) {
    const auto* found = std::ranges::find(kModels, name, &Model::name);
    return found == kModels.end() ? nullptr : found;
}

}  // namespace glassbox::arm
