// X86Inspector: instructions, their places, and the names of exceptions.

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <algorithm>

#include "cpu/x86/decoder.h"
#include "cpu/x86/inspect/x86_inspector.h"

namespace glassbox::x86 {
namespace {

using Flow = emu::Disassembly::Flow;

// Intel SDM vol. 3, table 6-1.
constexpr std::array kExceptionNames{"#DE", "#DB", "NMI", "#BP", "#OF", "#BR", "#UD", "#NM", "#DF", "#9",
                                     "#TS", "#NP", "#SS", "#GP", "#PF", "#15", "#MF", "#AC", "#MC", "#XM"};

unsigned codeBits(Mode mode) { return mode.is64Bit ? 64 : (mode.bigCode ? 32 : 16); }

std::string operationName(Mode mode) {
    switch (mode.operation) {
        case Operation::Real: return "real mode";
        case Operation::Virtual8086: return "virtual-8086 mode";
        case Operation::Protected:
            return fmt::format("{}-bit protected mode, CPL {}", codeBits(mode), +mode.cpl);
        default:
            return fmt::format("{}-bit {}mode, CPL {}", codeBits(mode), mode.is64Bit ? "" : "compatibility ",
                               +mode.cpl);
    }
}

Flow flowOf(const ZydisDecodedInstruction& info) {
    switch (info.meta.category) {
        case ZYDIS_CATEGORY_UNCOND_BR: return Flow::Jump;
        case ZYDIS_CATEGORY_COND_BR: return Flow::Branch;
        case ZYDIS_CATEGORY_CALL:
        case ZYDIS_CATEGORY_SYSCALL: return Flow::Call;
        case ZYDIS_CATEGORY_INTERRUPT: return info.mnemonic == ZYDIS_MNEMONIC_BOUND ? Flow::Next : Flow::Call;
        case ZYDIS_CATEGORY_RET:
        case ZYDIS_CATEGORY_SYSRET: return Flow::Return;
        default: return repeats(info) ? Flow::Repeat : Flow::Next;
    }
}

// Zydis leaves out the size of a lone memory operand, even where it could be any of several.
bool needsSize(const ZydisDecodedInstruction& info) {
    constexpr std::array kSized{ZYDIS_CATEGORY_BINARY, ZYDIS_CATEGORY_LOGICAL, ZYDIS_CATEGORY_X87_ALU};
    return info.operand_count_visible == 1 && std::ranges::count(kSized, info.meta.category) != 0;
}

ZydisFormatter formatterFor(const ZydisDecodedInstruction& info) {
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, needsSize(info));
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                               ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
        ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
    }
    return formatter;
}

// The CPU lacks these extensions, and runs their instructions as NOPs or ignores their prefixes. They are
// shown as the programmer wrote them.
ZydisDecoder withHints(ZydisDecoder decoder) {
    for (const auto hints : {ZYDIS_DECODER_MODE_MPX, ZYDIS_DECODER_MODE_CET, ZYDIS_DECODER_MODE_CLDEMOTE}) {
        ZydisDecoderEnableMode(&decoder, hints, ZYAN_TRUE);
    }
    return decoder;
}

}  // namespace

std::string X86Inspector::locationText(const emu::CodeLocation& location) const {
    const auto mode = std::bit_cast<Mode>(location.mode);
    if (mode.is64Bit) {
        return fmt::format("{:016x}", location.pc);
    }
    return fmt::format("{:04x}:{:0{}x}", location.segment, (location.pc - location.segmentBase) & UINT32_MAX,
                       mode.usesDescriptors() ? 8 : 4);
}

std::string X86Inspector::modeName() const {
    const State& state = cpu_.state();
    return operationName(state.mode()) + (state.smm.isActive ? ", in SMM" : "") +
           (state.svm.isGuest ? ", as a guest" : "");
}

emu::Disassembly X86Inspector::disassemble(std::span<const u8> code,
                                           const emu::CodeLocation& location) const {
    ZydisDecodedInstruction info;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    const auto mode = std::bit_cast<Mode>(location.mode);
    const ZydisDecoder& decoder = decoder_.zydis(mode);
    const auto decodes = [&](const ZydisDecoder& with) {
        return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&with, code.data(), code.size(), &info, operands.data()));
    };
    if (!decodes(withHints(decoder)) && !decodes(decoder)) {
        return {1, code.empty() ? "??" : fmt::format("db {:#04x}", code[0])};
    }
    emu::Disassembly result{.length = info.length, .flow = flowOf(info)};
    u64 ip = location.pc - location.segmentBase;
    if (info.raw.imm[0].is_relative) {
        const u64 distance = info.length + info.raw.imm[0].value.s;
        const u64 target = (ip + distance) & lowMask(info.operand_width);
        result.target = (location.segmentBase + target) & lowMask(mode.is64Bit ? 64 : 32);
        ip = target - distance;  // Zydis would not wrap the sum at 32 bits.
    }
    const ZydisFormatter formatter = formatterFor(info);
    std::array<char, 160> text{};
    ZydisFormatterFormatInstruction(&formatter, &info, operands.data(), info.operand_count_visible,
                                    text.data(), text.size(), ip, nullptr);
    result.text = text.data();
    return result;
}

// XCHG BX, BX, which needs a prefix outside 16-bit code.
std::vector<std::vector<u8>> X86Inspector::magicBreakpoints() const {
    return {{0x87, 0xdb}, {0x66, 0x87, 0xdb}};
}

std::string X86Inspector::nameOf(const emu::ExceptionRecord& record) const {
    using Kind = emu::ExceptionRecord::Kind;
    const auto exception = static_cast<Exception>(record.code);
    if (record.code == X86Cpu::kSyscallCode || record.code == X86Cpu::kSysenterCode) {
        return record.code == X86Cpu::kSyscallCode ? "syscall" : "sysenter";
    }
    if (record.code == X86Cpu::kSmiCode || record.code == X86Cpu::kVmExitCode) {
        return record.code == X86Cpu::kSmiCode ? "SMI"
                                               : svm::nameOf(static_cast<svm::ExitCode>(record.detail));
    }
    if (record.kind == Kind::SystemCall) {
        return fmt::format("int {:#x}", record.code);
    }
    if (record.kind == Kind::Interrupt && exception != Exception::Nmi) {
        return fmt::format("interrupt {:#x}", record.code);
    }
    const std::string name =
        record.code < kExceptionNames.size() ? kExceptionNames[record.code] : fmt::format("#{}", record.code);
    return hasErrorCode(exception) ? fmt::format("{}({:#x})", name, record.detail) : name;
}

}  // namespace glassbox::x86
