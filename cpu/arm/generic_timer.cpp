#include "cpu/arm/generic_timer.h"

namespace glassbox::arm {
namespace {

constexpr u64 kEnable = 1;
constexpr u64 kMasked = 2;
constexpr u64 kConditionMet = 4;

}  // namespace

u64 GenericTimer::control() const {
    const bool met = (control_ & kEnable) != 0 && count() >= compareValue_;
    return control_ | (met ? kConditionMet : 0);
}

void GenericTimer::setControl(u64 value) {
    control_ = value & (kEnable | kMasked);
    update();
}

void GenericTimer::setCompareValue(u64 value) {
    compareValue_ = value;
    update();
}

void GenericTimer::update() {
    constexpr u64 kLastCount = emu::kNever / kTick;
    const bool waiting = control() == kEnable && compareValue_ <= kLastCount;
    alarm_.fireAt(waiting ? static_cast<i64>(compareValue_) * kTick : emu::kNever);
    line_.set(control() == (kEnable | kConditionMet));
}

}  // namespace glassbox::arm
