#include "cpu/arm/system_registers.h"

#include <algorithm>
#include <cstring>

#include "cpu/arm/arm_cpu.h"

namespace glassbox::arm {

u64& SystemRegister::field(State& state) const {
    return *reinterpret_cast<u64*>(reinterpret_cast<u8*>(&state) + offset.value());
}

u64 SystemRegister::read(const ArmCpu& cpu) const {
    if (offset) {
        u64 bits = 0;
        std::memcpy(&bits, reinterpret_cast<const u8*>(&cpu.state()) + *offset, sizeof bits);
        return bits;
    }
    return constant ? *constant : reader(cpu);
}

void SystemRegister::write(ArmCpu& cpu, u64 value) const {
    if (offset) {
        u64& bits = field(cpu.state());
        bits = (bits & ~writableBits) | (value & writableBits);
    } else if (writer) {
        writer(cpu, value);
    }
}

SystemRegisters::SystemRegisters(const Model& model, const ir::StateLayout& layout)
    : registers_(listSystemRegisters(model)) {
    std::ranges::sort(registers_, {}, &SystemRegister::id);
    for (SystemRegister& each : registers_) {
        const auto slot =
            std::ranges::find_if(layout.slots, [&](const ir::Slot& s) { return s.offset == each.offset; });
        if (slot != layout.slots.end()) {
            each.slot = slot - layout.slots.begin();
        }
    }
}

const SystemRegister* SystemRegisters::find(u16 id) const {
    const auto found = std::ranges::lower_bound(registers_, id, {}, &SystemRegister::id);
    return found != registers_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace glassbox::arm
