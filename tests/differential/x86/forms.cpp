#include "tests/differential/x86/forms.h"

#include <cpuid.h>

#include <cstring>
#include <map>
#include <set>

#include "tests/differential/x86/machine.h"

namespace glassbox::x86::test {
namespace {

constexpr std::array kExtensions{
    ZYDIS_ISA_EXT_BASE,    ZYDIS_ISA_EXT_LONGMODE, ZYDIS_ISA_EXT_X87,        ZYDIS_ISA_EXT_MMX,
    ZYDIS_ISA_EXT_SSE,     ZYDIS_ISA_EXT_SSE2,     ZYDIS_ISA_EXT_SSE3,       ZYDIS_ISA_EXT_SSSE3,
    ZYDIS_ISA_EXT_SSE4,    ZYDIS_ISA_EXT_AES,      ZYDIS_ISA_EXT_PCLMULQDQ,  ZYDIS_ISA_EXT_AVX,
    ZYDIS_ISA_EXT_AVXAES,  ZYDIS_ISA_EXT_AVX2,     ZYDIS_ISA_EXT_AVX2GATHER, ZYDIS_ISA_EXT_FMA,
    ZYDIS_ISA_EXT_F16C,    ZYDIS_ISA_EXT_BMI1,     ZYDIS_ISA_EXT_BMI2,       ZYDIS_ISA_EXT_LZCNT,
    ZYDIS_ISA_EXT_MOVBE,   ZYDIS_ISA_EXT_PAUSE,    ZYDIS_ISA_EXT_CLFSH,      ZYDIS_ISA_EXT_XSAVE,
    ZYDIS_ISA_EXT_XSAVEOPT};
// These depend on the host's operating system.
constexpr std::array kSystemCategories{
    ZYDIS_CATEGORY_SYSTEM,  ZYDIS_CATEGORY_IO,     ZYDIS_CATEGORY_IOSTRINGOP, ZYDIS_CATEGORY_SEGOP,
    ZYDIS_CATEGORY_SYSCALL, ZYDIS_CATEGORY_SYSRET, ZYDIS_CATEGORY_INTERRUPT};

// The host may lack these.
struct LaterExtension {
    ZydisISAExt extension;
    unsigned leaf, subleaf;
    unsigned word;  // From 0 for EAX to 3 for EDX.
    unsigned bit;
};
constexpr std::array kLaterExtensions{
    LaterExtension{ZYDIS_ISA_EXT_ADOX_ADCX, 7, 0, 1, bit_ADX},
    LaterExtension{ZYDIS_ISA_EXT_CLFLUSHOPT, 7, 0, 1, bit_CLFLUSHOPT},
    LaterExtension{ZYDIS_ISA_EXT_CLWB, 7, 0, 1, bit_CLWB},
    LaterExtension{ZYDIS_ISA_EXT_SHA, 7, 0, 1, bit_SHA},
    LaterExtension{ZYDIS_ISA_EXT_VAES, 7, 0, 2, bit_VAES},
    LaterExtension{ZYDIS_ISA_EXT_VPCLMULQDQ, 7, 0, 2, bit_VPCLMULQDQ},
    LaterExtension{ZYDIS_ISA_EXT_XSAVEC, 0xd, 1, 0, bit_XSAVEC},
    LaterExtension{ZYDIS_ISA_EXT_SSE4A, 0x8000'0001, 0, 2, bit_SSE4a},
};

bool hostHas(ZydisISAExt extension) {
    static const std::set<ZydisISAExt> kPresent = [] {
        std::set<ZydisISAExt> present{kExtensions.begin(), kExtensions.end()};
        for (const LaterExtension& each : kLaterExtensions) {
            std::array<unsigned, 4> words{};
            __cpuid_count(each.leaf, each.subleaf, words[0], words[1], words[2], words[3]);
            if ((words[each.word] & each.bit) != 0) {
                present.insert(each.extension);
            }
        }
        return present;
    }();
    return kPresent.contains(extension);
}

bool isComparable(const Sample& sample) {
    const ZydisDecodedInstruction& info = sample.info;
    const bool namesSegment =
        std::ranges::any_of(std::span{sample.operands.data(), info.operand_count}, [](const auto& operand) {
            return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_SEGMENT;
        });
    // Intel and AMD disagree over these with a 16-bit operand size, and over PAUSE with REX.B.
    const bool isDisputed = (info.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) != 0 &&
                            ((sample.is64Bit && info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) ||
                             sample.isOneOf({"bswap", "movsxd", "enter"}));
    // Later extensions give meanings to the reserved NOPs.
    const bool isReserved = info.meta.category == ZYDIS_CATEGORY_WIDENOP && info.opcode != 0x1f;
    return hostHas(info.meta.isa_ext) && std::ranges::count(kSystemCategories, info.meta.category) == 0 &&
           (info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) == 0 &&
           info.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR && !namesSegment && !isDisputed &&
           !(sample.isOneOf({"pause"}) && info.raw.rex.B != 0) && !isReserved &&
           !sample.isOneOf({"cpuid", "xgetbv", "iret", "iretd", "iretq", "cli", "sti", "ud0", "ud1", "rsm"});
}

std::optional<Sample> decode(bool is64Bit, const std::vector<u8>& bytes) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, is64Bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                     is64Bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    Sample sample{is64Bit};
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &sample.info,
                                           sample.operands.data()))) {
        return std::nullopt;
    }
    // Zydis 4.0 finds a base of R13D where a SIB byte has none.
    for (ZydisDecodedOperand& operand : sample.operands) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_R13D &&
            sample.info.raw.modrm.mod == 0) {
            operand.mem.base = ZYDIS_REGISTER_NONE;
            operand.mem.disp = {ZYAN_TRUE, sample.info.raw.disp.value};
        }
    }
    sample.bytes.assign(bytes.begin(), bytes.begin() + sample.info.length);
    return sample;
}

u64 keyOf(const Sample& sample) {
    const ZydisDecodedInstruction& info = sample.info;
    const bool isMemory = (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && info.raw.modrm.mod != 3;
    const bool repeats =
        (info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
    u64 key = info.mnemonic;
    for (const unsigned part : std::initializer_list<unsigned>{
             info.opcode, info.opcode_map, info.operand_width, info.avx.vector_length / 128U,
             sample.operands[0].size / 8U, unsigned{isMemory} * 2 + unsigned{repeats}}) {
        key = key << 8 | part;
    }
    return key;
}

// The bits of an instruction that its form leaves free.
struct Choices {
    u8 modrm;
    u8 rxb = 0;
    u8 vvvv = 0;
    std::vector<u8> prefixes;
    std::array<u8, 12> tail{0x24};
};

std::vector<u8> encode(const Form& form, const Choices& choices) {
    std::vector<u8> bytes = choices.prefixes;
    const auto append = [&](std::initializer_list<int> more) {
        bytes.insert(bytes.end(), more.begin(), more.end());
    };
    if (form.isVex) {
        append({0xc4, ~choices.rxb << 5 | form.map,
                form.w << 7 | (~choices.vvvv & 15) << 3 | form.length << 2 | form.prefix});
    } else {
        constexpr std::array kPrefixes{0, 0x66, 0xf3, 0xf2};
        const int rex = form.w << 3 | choices.rxb;
        for (const int byte : {form.length * 0x66, kPrefixes[form.prefix], rex != 0 ? 0x40 | rex : 0,
                               form.map != 0 ? 0x0f : 0, form.map > 1 ? 0x34 + 2 * form.map : 0}) {
            if (byte != 0) {
                append({byte});
            }
        }
    }
    append({form.opcode, choices.modrm});
    bytes.insert(bytes.end(), choices.tail.begin(), choices.tail.end());
    return bytes;
}

void addForms(std::map<u64, Form>& forms, Form form) {
    for (unsigned modrm = 0; modrm < 0x100; ++modrm) {
        if (modrm < 0xc0 ? modrm % 8 != 4 || modrm >= 0x40 : modrm % 8 != 0 && !form.isX87()) {
            continue;
        }
        form.modrm = modrm;
        // A gather needs three different registers.
        for (const u8 vvvv : {0, 1}) {
            if (const auto sample = decode(form.is64Bit, encode(form, {.modrm = form.modrm, .vvvv = vvvv}))) {
                form.key = keyOf(*sample);
                form.vvvv = vvvv;
                form.isComparable = isComparable(*sample);
                if (sample->info.opcode == form.opcode) {
                    Form& kept = forms.emplace(form.key, form).first->second;
                    kept = kept.isComparable ? kept : form;
                }
                break;
            }
        }
    }
}

Choices drawChoices(const Form& form, Random& random) {
    const auto oneIn = [&](unsigned count) { return random.below(count) == 0; };
    const unsigned freeBits = (oneIn(2) ? 0x38 : 0) | (oneIn(4) ? 0 : 0x07) | (form.modrm < 0xc0 ? 0xc0 : 0);
    Choices choices{static_cast<u8>((form.modrm & ~freeBits) | (random.below(0x100) & freeBits))};
    choices.rxb = form.is64Bit && oneIn(2) ? random.below(8) : 0;
    choices.vvvv = oneIn(4) ? 0 : random.below(form.is64Bit ? 16 : 8);
    for (const u8 prefix : {0xf0, 0x67, 0x3e}) {
        if (oneIn(8) && (prefix != 0x67 || form.is64Bit)) {
            choices.prefixes.push_back(prefix);
        }
    }
    std::ranges::generate(choices.tail, [&] {
        return oneIn(3) ? random.next(ir::I8).low() : random.below(oneIn(3) ? 34 : 0x100);
    });
    return choices;
}

void aimDisplacements(Sample& sample, Random& random) {
    const auto patch = [&](unsigned offset, unsigned bits, u64 value) {
        std::memcpy(&sample.bytes[offset], &value, bits / 8);
    };
    const ZydisDecodedInstruction& info = sample.info;
    if (const ZydisDecodedOperand* operand = sample.memoryOperand();
        operand != nullptr && info.raw.disp.size != 0) {
        const ZydisRegister base = operand->mem.base;
        const u64 near = (u64{random.below(3)} - 1) * 64;
        const u64 inData = kData + kDataBytes / 2 + near;
        const bool isRelative = ZydisRegisterGetClass(base) == ZYDIS_REGCLASS_IP;
        patch(info.raw.disp.offset, info.raw.disp.size,
              base == ZYDIS_REGISTER_NONE ? inData : (isRelative ? inData - (kCode + info.length) : near));
    }
    if (info.raw.imm[0].is_relative != 0) {
        patch(info.raw.imm[0].offset, info.raw.imm[0].size,
              random.below(2) == 0 ? random.below(100) : -20 - u64{random.below(100)});
    }
}

}  // namespace

const ZydisDecodedOperand* Sample::memoryOperand() const {
    const auto* end = operands.begin() + info.operand_count_visible;
    const auto* found =
        std::ranges::find(operands.begin(), end, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
    return found == end ? nullptr : found;
}

Sample plainSample(const Form& form) {
    return decode(form.is64Bit, encode(form, {.modrm = form.modrm, .vvvv = form.vvvv})).value();
}

std::vector<Form> allForms(bool is64Bit) {
    std::map<u64, Form> found;
    for (unsigned bits = 0; bits < 1 << 15; ++bits) {
        const auto field = [=](unsigned lowest, unsigned count) {
            return static_cast<u8>(bitField(bits, lowest, count));
        };
        const Form form{is64Bit,      bitSet(bits, 14), field(12, 2), field(8, 2),
                        field(10, 1), field(11, 1),     field(0, 8)};
        if (form.isVex ? form.map != 0 : is64Bit || form.w == 0) {
            addForms(found, form);
        }
    }
    std::vector<Form> forms;
    std::ranges::transform(found, std::back_inserter(forms), [](const auto& entry) { return entry.second; });
    return forms;
}

Sample drawSample(const Form& form, Random& random) {
    while (true) {
        std::optional<Sample> sample = decode(form.is64Bit, encode(form, drawChoices(form, random)));
        if (sample && keyOf(*sample) == form.key && isComparable(*sample)) {
            aimDisplacements(*sample, random);
            return decode(form.is64Bit, sample->bytes).value();
        }
    }
}

}  // namespace glassbox::x86::test
