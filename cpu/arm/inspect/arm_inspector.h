#pragma once

#include "cpu/arm/arm_cpu.h"
#include "emu/debug/inspector.h"

namespace glassbox::arm {

// Its parts are in code.cpp, registers.cpp, tables.cpp and syndromes.cpp.
class ArmInspector final : public emu::Inspector {
public:
    ArmInspector(const ArmCpu& cpu, emu::Bus& bus) : cpu_(cpu), bus_(bus) {}
    ArmInspector(const ArmInspector&) = delete;
    ArmInspector& operator=(const ArmInspector&) = delete;
    ~ArmInspector() override;

    emu::CodeLocation location() const override { return {.pc = cpu_.pc(), .mode = cpu_.mode()}; }
    std::string locationText(const emu::CodeLocation& location) const override;
    std::string modeName() const override;
    emu::Disassembly disassemble(std::span<const u8> code, const emu::CodeLocation& location) const override;
    std::vector<std::vector<u8>> magicBreakpoints() const override { return {}; }

    std::vector<emu::RegisterView> registerViews() const override;
    std::vector<emu::RegisterAlias> registerAliases() const override;
    emu::CallConvention callConvention() const override;
    emu::GdbTarget gdbTarget(emu::GdbTarget::Mode described) const override;

    std::optional<u64> translate(u64 address) const override;
    std::optional<u64> segmentBase(u16) const override { return std::nullopt; }
    emu::Table pageWalk(u64 address) const override;
    std::vector<emu::Table> descriptorTables() const override;

    std::string nameOf(const emu::ExceptionRecord& record) const override;
    std::string causeOf(const emu::ExceptionRecord& record) const override;
    std::optional<emu::Table> culpritOf(const emu::ExceptionRecord& record) const override;

private:
    std::string textOf(u32 word, u64 address) const;

    const ArmCpu& cpu_;
    emu::Bus& bus_;
    mutable std::size_t capstone_ = 0;  // Opened when it is first needed.
};

// "a translation fault at level 2"
std::string faultStatusText(u32 status);

}  // namespace glassbox::arm
