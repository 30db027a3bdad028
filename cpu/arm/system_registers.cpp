#include "cpu/arm/system_registers.h"

#include <algorithm>
#include <cstring>

#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/register_table.h"

namespace glassbox::arm {

u64& SystemRegister::field(State& state) const {
    return *reinterpret_cast<u64*>(reinterpret_cast<u8*>(&state) + offset.value());
}

u64 SystemRegister::read(const ArmCpu& cpu) const {
    if (offset) {
        u64 whole = 0;
        std::memcpy(&whole, reinterpret_cast<const u8*>(&cpu.state()) + *offset, sizeof whole);
        return bitField(whole, shift, bits);
    }
    return constant ? *constant : reader(cpu);
}

void SystemRegister::write(ArmCpu& cpu, u64 value) const {
    if (offset) {
        u64& whole = field(cpu.state());
        whole = (whole & ~writableBits) | (value << shift & writableBits);
    } else if (writer) {
        writer(cpu, value);
    }
}

SystemRegisters::SystemRegisters(const Model& model, const ir::StateLayout& layout) {
    RegisterTable table{registers_};
    addAarch64Registers(table, model);
    addCoprocessorRegisters(table, model);
    if (model.hasGicRegisters) {
        addGicRegisters(table);
    }
    std::ranges::sort(registers_, {}, &SystemRegister::id);
    aarch64Count_ =
        std::ranges::count_if(registers_, [](const SystemRegister& each) { return each.id >> 16 == 0; });
    for (SystemRegister& each : registers_) {
        const auto slot =
            std::ranges::find_if(layout.slots, [&](const ir::Slot& s) { return s.offset == each.offset; });
        if (slot != layout.slots.end()) {
            each.slot = slot - layout.slots.begin();
        }
    }
}

const SystemRegister* SystemRegisters::find(u32 id) const {
    const auto found = std::ranges::lower_bound(registers_, id, {}, &SystemRegister::id);
    return found != registers_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace glassbox::arm
