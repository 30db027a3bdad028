#pragma once

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tests/ir/edge_values.h"

namespace glassbox::x86::test {

using Random = ir::test::EdgeValues;

struct Sample {
    bool is64Bit;
    std::vector<u8> bytes;
    ZydisDecodedInstruction info;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;  // Hidden ones too.

    std::string_view name() const { return ZydisMnemonicGetString(info.mnemonic); }
    // With or without a V in front.
    bool isOneOf(std::initializer_list<std::string_view> names) const {
        return std::ranges::count(names, name().substr(name().starts_with('v') ? 1 : 0)) != 0;
    }
    const ZydisDecodedOperand* memoryOperand() const;
};

// An opcode with its operand size, its vector length, and the choice between a register and memory.
struct Form {
    bool is64Bit, isVex;
    u8 map, prefix, w, length, opcode;  // As VEX numbers them.
    u8 modrm;
    u64 key;
    u8 vvvv;
    bool isComparable;  // We and the host both have it, and a user program can run it.

    bool isX87() const { return !isVex && map == 0 && opcode / 8 == 0xd8 / 8; }
};

// Every form with a legacy or a VEX encoding.
std::vector<Form> allForms(bool is64Bit);
Sample plainSample(const Form& form);
// An instruction of the form, with the rest at random. Any address stays near the registers that form it.
Sample drawSample(const Form& form, Random& random);

}  // namespace glassbox::x86::test
