#pragma once

#include <Zydis/Decoder.h>

#include "cpu/x86/translator.h"

namespace glassbox::x86 {

// Finds the row of an instruction, for one model.
class Decoder {
public:
    using Translate = void (*)(Translator&);

    explicit Decoder(const Model& model);

    // Returns the instruction's length.
    unsigned lift(emu::Lifter& lifter) const;
    const ZydisDecoder& zydis(Mode mode) const;
    // Null if the model lacks the instruction.
    Translate find(const ZydisDecodedInstruction& info, Mode mode) const;

private:
    const Model& model_;
    std::array<ZydisDecoder, 5> decoders_{};
    std::array<bool, ZYDIS_ISA_SET_MAX_VALUE + 1> hasIsaSet_{};
    std::array<Translate, ZYDIS_MNEMONIC_MAX_VALUE + 1> rows_{};
};

}  // namespace glassbox::x86
