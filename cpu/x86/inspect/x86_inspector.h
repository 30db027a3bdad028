#pragma once

#include "cpu/x86/x86_cpu.h"
#include "emu/processor/inspector.h"

namespace glassbox::x86 {

// Its parts are in code.cpp, registers.cpp, pages.cpp and descriptors.cpp.
class X86Inspector final : public emu::Inspector {
public:
    X86Inspector(const X86Cpu& cpu, const Decoder& decoder) : cpu_(cpu), decoder_(decoder) {}

    emu::CodeLocation location() const override { return cpu_.location(); }
    std::string locationText(const emu::CodeLocation& location) const override;
    std::string modeName() const override;
    emu::Disassembly disassemble(std::span<const u8> code, const emu::CodeLocation& location) const override;
    std::vector<std::vector<u8>> magicBreakpoints() const override;

    std::vector<emu::RegisterView> registerViews() const override;
    std::vector<emu::RegisterAlias> registerAliases() const override;
    emu::CallConvention callConvention() const override;
    emu::GdbTarget gdbTarget(emu::GdbTarget::Mode described) const override;

    std::optional<u64> translate(u64 address) const override;
    std::optional<u64> segmentBase(u16 selector) const override;
    std::optional<emu::PageView> pageAt(u64 address) const override;
    emu::Table pageWalk(u64 address) const override;
    std::vector<emu::Table> descriptorTables() const override;

    bool masksInterrupts() const override { return (cpu_.flags() & rflags::kIf) == 0; }
    std::string nameOf(const emu::ExceptionRecord& record) const override;
    std::string causeOf(const emu::ExceptionRecord& record) const override { return record.reason.text(); }
    bool isPageFault(const emu::ExceptionRecord& record) const override;
    std::optional<emu::Table> culpritOf(const emu::ExceptionRecord& record) const override;

private:
    emu::Table walkOfFault(const emu::ExceptionRecord& record) const;
    emu::Table nestedWalk(u64 guestPhysical) const;
    unsigned indexOf(std::string_view name) const { return cpu_.findRegister(name).value(); }

    const X86Cpu& cpu_;
    const Decoder& decoder_;
};

}  // namespace glassbox::x86
