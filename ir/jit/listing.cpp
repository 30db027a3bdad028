#include "ir/jit/listing.h"

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include "ir/jit/region_compiler.h"

namespace glassbox::ir {

namespace {

using Area = jit::Emitter::Area;
using Milestone = jit::RegionCompiler::Milestone;

constexpr std::size_t kCodeBytes = 16 << 20;
constexpr std::array kListedAreas{Area::Hot, Area::Rare, Area::Stubs};

// Disassembles so that no address in the text depends on where the code happens to lie.
class Lister {
public:
    Lister(const jit::Runtime& runtime, const std::vector<Milestone>& trail)
        : runtime_(runtime), trail_(trail) {
        ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        ZydisFormatterInit(&formatter_, ZYDIS_FORMATTER_STYLE_INTEL);
        ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
        for (const auto padding : {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
            ZydisFormatterSetProperty(&formatter_, padding, ZYDIS_PADDING_DISABLED);
        }
        const void* hook = reinterpret_cast<const void*>(&printAddress);
        ZydisFormatterSetHook(&formatter_, ZYDIS_FORMATTER_FUNC_PRINT_ADDRESS_ABS, &hook);
    }

    std::vector<HostInstruction> list() {
        std::vector<HostInstruction> lines;
        for (const Area area : kListedAreas) {
            for (std::size_t index = 0; index + 1 < trail_.size(); ++index) {
                for (u32 at = trail_[index].in(area); at < trail_[index + 1].in(area);) {
                    const u32 position = listedPosition(at).value_or(0);
                    lines.push_back({trail_[index].op, position, disassemble(at), area != Area::Hot});
                }
            }
        }
        return lines;
    }

private:
    // The areas are listed as if each came straight after the one before.
    std::optional<u32> listedPosition(u32 at) const {
        u32 earlier = 0;
        for (const Area area : kListedAreas) {
            const u32 begin = trail_.front().in(area);
            const u32 bytes = trail_.back().in(area)-begin;
            if (at - begin < bytes) {
                return earlier + at - begin;
            }
            earlier += bytes;
        }
        return std::nullopt;
    }

    std::string nameOf(u32 at) const {
        const std::optional<u32> position = listedPosition(at);
        return position ? fmt::format("{:#x}", *position) : std::string{runtime_.nameOf(at)};
    }

    static ZyanStatus printAddress(const ZydisFormatter*, ZydisFormatterBuffer* buffer,
                                   ZydisFormatterContext* context) {
        ZyanU64 address = 0;
        ZYAN_CHECK(ZydisCalcAbsoluteAddress(context->instruction, context->operand, context->runtime_address,
                                            &address));
        const std::string name = static_cast<const Lister*>(context->user_data)->nameOf(address);
        ZyanString* text = nullptr;
        ZyanStringView view;
        ZYAN_CHECK(ZydisFormatterBufferAppend(buffer, ZYDIS_TOKEN_SYMBOL));
        ZYAN_CHECK(ZydisFormatterBufferGetString(buffer, &text));
        ZYAN_CHECK(ZyanStringViewInsideBuffer(&view, name.c_str()));
        return ZyanStringAppend(text, &view);
    }

    // Moves `at` past the instruction.
    std::string disassemble(u32& at) {
        ZydisDecodedInstruction instruction;
        std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
        std::array<char, 128> text{};
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder_, runtime_.emitter.address(at),
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction,
                                               operands.data()))) {
            throw std::logic_error("generated code does not decode");
        }
        ZydisFormatterFormatInstruction(&formatter_, &instruction, operands.data(),
                                        instruction.operand_count_visible, text.data(), text.size(), at,
                                        this);
        at += instruction.length;
        return text.data();
    }

    const jit::Runtime& runtime_;
    const std::vector<Milestone>& trail_;
    ZydisDecoder decoder_{};
    ZydisFormatter formatter_{};
};

}  // namespace

std::vector<HostInstruction> listHostCode(const Region& region) {
    jit::Runtime runtime{*region.layout, kCodeBytes};
    std::vector<Milestone> trail;
    jit::RegionCompiler{runtime}.compile(region, {}, &trail);
    return Lister{runtime, trail}.list();
}

}  // namespace glassbox::ir
