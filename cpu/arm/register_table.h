#pragma once

#include <algorithm>

#include "cpu/arm/system_registers.h"

namespace glassbox::arm {

// For the registers of the debug communications channel.
inline constexpr El0Rule kChannelAccess{El0Rule::Kind::TrappedBy, slot::Mdscr, mdscr::kTdcc};

// What CBAR holds: the address of the GIC on `virt`.
inline constexpr u64 kPeripheralBase = 0x0800'0000;

// Adds registers, and refines the latest one.
class RegisterTable {
public:
    static constexpr El0Rule kAllowed{El0Rule::Kind::Allowed};

    explicit RegisterTable(std::vector<SystemRegister>& rows) : rows_(rows) {}

    RegisterTable& constant(std::string_view name, u32 number, u64 value) {
        add(name, number, false).constant = value;
        return *this;
    }
    // Reads as zero, and ignores writes.
    RegisterTable& ignored(std::string_view name, u32 number) {
        add(name, number, true).constant = 0;
        return *this;
    }
    RegisterTable& stored(std::string_view name, u32 number, std::size_t offset, u64 writableBits = ~u64{0}) {
        add(name, number, true).offset = offset;
        rows_.back().writableBits = writableBits;
        return *this;
    }
    RegisterTable& computed(std::string_view name, u32 number, SystemRegister::Reader reader,
                            SystemRegister::Writer writer = {}) {
        add(name, number, writer != nullptr).reader = std::move(reader);
        rows_.back().writer = std::move(writer);
        return *this;
    }
    // An AArch32 register that is all or half of an AArch64 one, with the same rules.
    RegisterTable& mapped(std::string_view name, u32 number, std::string_view wideName, unsigned shift = 0) {
        SystemRegister row =
            rows_.at(std::ranges::find(rows_, wideName, &SystemRegister::name) - rows_.begin());
        row.name = name;
        row.id = number;
        row.bits = sysreg::bitsOf(number);
        row.shift = shift;
        row.writableBits &= lowMask(row.bits) << shift;
        rows_.push_back(std::move(row));
        return *this;
    }

    RegisterTable& writable(u64 bits) {
        rows_.back().writableBits = bits;
        return *this;
    }
    RegisterTable& privileged() { return el0({}); }
    RegisterTable& el0Reads(El0Rule rule = kAllowed) {
        rows_.back().el0Read = rule;
        return *this;
    }
    RegisterTable& el0(El0Rule rule = kAllowed) {
        rows_.back().el0Write = rule;
        return el0Reads(rule);
    }
    void affects(SystemRegister::Effect effect) { rows_.back().effect = effect; }
    RegisterTable& writeOnly() {
        rows_.back().isReadable = false;
        return *this;
    }
    void debuggerOnly() { rows_.back().isReadable = rows_.back().isWritable = false; }

    std::string nameOf(u32 number) const {
        const auto found = std::ranges::find(rows_, number, &SystemRegister::id);
        return found == rows_.end() ? "" : found->name;
    }

private:
    SystemRegister& add(std::string_view name, u32 number, bool isWritable) {
        return rows_.emplace_back(SystemRegister{.name = std::string{name},
                                                 .id = number,
                                                 .bits = static_cast<u8>(sysreg::bitsOf(number)),
                                                 .isWritable = isWritable});
    }

    std::vector<SystemRegister>& rows_;
};

void addAarch64Registers(RegisterTable& table, const Model& model);
// It comes second. The AArch64 registers hold the state even in a model that cannot name them.
void addCoprocessorRegisters(RegisterTable& table, const Model& model);
// Adds them for both states.
void addGicRegisters(RegisterTable& table);

}  // namespace glassbox::arm
