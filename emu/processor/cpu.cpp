#include "emu/processor/cpu.h"

#include <algorithm>

namespace glassbox::emu {

std::optional<unsigned> Cpu::findRegister(std::string_view name) const {
    const std::span<const RegisterInfo> all = registers();
    const auto found = std::ranges::find(all, name, &RegisterInfo::name);
    return found == all.end() ? std::nullopt : std::optional<unsigned>{found - all.begin()};
}

void Cpu::takeBack() {
    if (std::exchange(loan_, std::nullopt).value().hasLostTurn) {
        loseTurn();
    }
}

bool Cpu::mustOfferTurn() const {
    return turnEnd_ == kNever ? !std::ranges::all_of(siblings_, &Cpu::isIdle) : clock_.now() >= turnEnd_;
}

void Cpu::noteDeviceAccess(const AccessCost& cost) {
    settleSteps();
    clock_.countAccess(cost.time);
    if (turnEnd_ != kNever && cost.mayPoll) {
        turnEnd_ -= turnLostByRead_;
    }
}

bool Cpu::yieldTurn() {
    if (turnEnd_ != kNever) {
        turnEnd_ = Nanoseconds{0};
    }
    return turnEnd_ != kNever;
}

}  // namespace glassbox::emu
