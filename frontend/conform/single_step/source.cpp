#include "frontend/conform/single_step/source.h"

#include <fmt/core.h>

#include "frontend/conform/single_step/companions.h"
#include "frontend/conform/single_step/rules.h"

namespace glassbox::conform::single_step {
namespace {

bool exists(Chip chip, unsigned id) { return chip == Chip::I80386 || (id != Fs && id != Gs); }

std::string registerName(Chip chip, unsigned id) {
    return std::string{chip == Chip::I80386 && !isSegment(id) ? "e" : ""}.append(kRegisterNames[id]);
}

Opcode opcodeOf(const Instruction& instruction) {
    const std::string prefixes =
        fmt::format("{}{}{}", instruction.hasWideAddresses ? " 67" : "",
                    instruction.hasWideOperands ? " 66" : "", instruction.opcode < 0x100 ? "" : " 0F");
    return {
        fmt::format("{}{}{}", nameOf(instruction.record.chip), prefixes.empty() ? "" : ", after", prefixes),
        instruction.name().substr(instruction.opcode < 0x100 ? 0 : 2), instruction.opcode};
}

void addRegisters(Test& test, const Instruction& instruction, u16 publishedFlags) {
    constexpr u32 kLoadedFlags = 0x3'0fff;
    const Record& record = instruction.record;
    for (unsigned id = 0; id < Ignored; ++id) {
        if (!exists(record.chip, id)) {
            continue;
        }
        const std::string name = registerName(record.chip, id);
        const u32 all = isSegment(id) || record.chip != Chip::I80386 ? UINT16_MAX : UINT32_MAX;
        const u32 initial = record.before(id) & (id == Flags ? kLoadedFlags : all);
        test.initial.registers.push_back({name, ir::Bits{initial}});
        if (isSegment(id)) {
            test.initial.registers.push_back({name + "_base", ir::Bits{initial * 16}});
        }
        const u32 mask = comparedBits(instruction, static_cast<Register>(id), publishedFlags) &
                         record.masks[id].value_or(all);
        test.expected.registers.push_back({name, ir::Bits{record.after(id) & all},
                                           mask == all ? std::nullopt : std::optional{ir::Bits{mask}}});
    }
}

// The masks of the bytes that PUSHF or an interrupt has copied the flags to. The address in the file is
// rounded down to even, so it follows from the stack pointer.
std::map<u32, u8> flagImage(const Instruction& instruction, u32 flagMask) {
    const Record& record = instruction.record;
    const bool interrupts = instruction.interrupts();
    const unsigned bytes =
        interrupts ? 2 : (instruction.opcode != 0x9c ? 0 : (instruction.hasWideOperands ? 4 : 2));
    std::map<u32, u8> masks;
    for (unsigned index = 0; index < bytes; ++index) {
        masks[record.address(Ss, record.after(Sp) + (interrupts ? 4 : 0) + index)] = flagMask >> 8 * index;
    }
    return masks;
}

void addRam(Test& test, const Record& record, const std::map<u32, u8>& masks) {
    const auto add = [](std::vector<RamValue>& ram, u32 address, u8 byte, u8 mask = 0xff) {
        if (ram.empty() || ram.back().address + ram.back().bytes.size() != address ||
            ram.back().mask != mask) {
            ram.push_back({address, {}, mask});
        }
        ram.back().bytes.push_back(byte);
    };
    std::map<u32, u8> initial = record.initial.ram;
    std::map<u32, u8> expected = record.changed.ram;
    for (const auto& [address, byte] : record.changed.ram) {
        initial.emplace(address, ~byte);  // So that a missing store cannot go unnoticed.
    }
    for (const auto& [address, byte] : initial) {
        add(test.initial.ram, address, byte);
        const auto mask = masks.find(address);
        add(test.expected.ram, address, expected.emplace(address, byte).first->second,
            mask == masks.end() ? 0xff : mask->second);
    }
}

class SingleStepSource final : public Source {
public:
    SingleStepSource(std::unique_ptr<RecordReader> reader, const std::string& path)
        : reader_(std::move(reader)), companions_(path) {}

    std::string_view unit() const override { return "test"; }

    std::optional<Test> next() override {
        const std::optional<Record> record = reader_->next();
        if (!record) {
            return std::nullopt;
        }
        const Instruction instruction{*record};
        Test test{.position = count_++,
                  .name = record->name,
                  .isa = "x86-16",
                  .opcode = opcodeOf(instruction),
                  .skipRule = companions_.revoked.contains(record->hash)
                                  ? "revoked by the suite's revocation list"
                                  : skipRule(instruction)};
        if (!test.skipRule.empty()) {
            return test;
        }
        test.code.assign(record->bytes.begin(), record->bytes.begin() + instruction.length);
        test.wrapsAtMegabyte = record->chip == Chip::I8086;
        test.ending = record->chip != Chip::I8086 ? Test::Ending::Halt
                      : instruction.isString()    ? Test::Ending::NextInstruction
                                                  : Test::Ending::OneStep;
        const auto published = companions_.flagMasks.find(instruction.name());
        addRegisters(test, instruction,
                     published == companions_.flagMasks.end() ? UINT16_MAX : published->second);
        static_assert(Flags + 1 == Ignored);
        addRam(test, *record,
               flagImage(instruction, test.expected.registers.back().mask.value_or(ir::Bits{}).low()));
        return test;
    }

private:
    std::unique_ptr<RecordReader> reader_;
    Companions companions_;
    u64 count_ = 0;
};

}  // namespace

void Record::requireComplete() const {
    if (bytes.empty()) {
        throw emu::InputError("the test has no instruction");
    }
    for (unsigned id = 0; id < Ignored; ++id) {
        if (exists(chip, id) && !initial.registers[id]) {
            throw emu::InputError(fmt::format("the initial state lacks {}", registerName(chip, id)));
        }
    }
    for (const RecordState* state : {&initial, &changed}) {
        if (const auto outside = state->ram.lower_bound(kRamBytes); outside != state->ram.end()) {
            throw emu::InputError(fmt::format("the address {:#x} is outside the {} MiB of RAM",
                                              outside->first, kRamBytes >> 20));
        }
    }
}

std::unique_ptr<Source> makeSource(std::unique_ptr<RecordReader> reader, const std::string& path) {
    return std::make_unique<SingleStepSource>(std::move(reader), path);
}

}  // namespace glassbox::conform::single_step
