#include "tests/differential/x86/states.h"

#include <cstring>

#include "cpu/x86/control_bits.h"
#include "cpu/x86/simd/state.h"

namespace glassbox::x86::test {
namespace {

using namespace ir;

constexpr unsigned kPoolSize = 8192;
constexpr u64 kPageBytes = kDataBytes / 2;
constexpr u64 kComponents = xcr0::kX87 | xcr0::kSse | xcr0::kAvx;

std::optional<unsigned> gprNumber(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64
               ? std::optional<unsigned>{whole - ZYDIS_REGISTER_RAX}
               : std::nullopt;
}

template <typename Field>
void place(Snapshot& state, u64 offset, const Field& field) {
    if (offset <= kDataBytes - sizeof field) {
        std::memcpy(&state.data[offset], &field, sizeof field);
    }
}

}  // namespace

u64 dataOffset(const Sample& sample, const ZydisDecodedOperand& operand, const Snapshot& state) {
    const auto valueOf = [&](ZydisRegister name) {
        const std::optional<unsigned> number = gprNumber(name);
        return number
                   ? state.gpr[*number]
                   : (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_IP ? state.rip + sample.info.length : 0);
    };
    const u64 address =
        valueOf(operand.mem.base) + valueOf(operand.mem.index) * operand.mem.scale + operand.mem.disp.value;
    return (address & lowMask(sample.info.address_width)) - kData;
}

Snapshot blankState() {
    constexpr u16 kInitialControl = 0x37f;
    return {.rip = kCode,
            .flags = rflags::kAlwaysSet | rflags::kIf,
            .vectors = {.control = kInitialControl, .mxcsr = mxcsr::kDefault, .components = kComponents}};
}

bool crossesPage(const Sample& sample, const Snapshot& state) {
    const ZydisDecodedOperand* operand = sample.memoryOperand();
    if (operand == nullptr || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || sample.isOneOf({"nop"})) {
        return false;
    }
    return dataOffset(sample, *operand, state) % kPageBytes + operand->size / 8 > kPageBytes;
}

StateMaker::StateMaker(Random& random) : random_(random) {
    for (const Type type : {I8x16, I16x8, I32x4, I64x2, floatType(16, 8), F32x4, F64x2, F80}) {
        Pool& pool = pools_.emplace_back(type, Pool(kPoolSize)).second;
        for (auto& entry : pool) {
            Bits value = random_.next(type);
            if (type == F80) {  // Now and then, a leading bit that contradicts the exponent.
                value.words[0] ^= oneIn(24) ? u64{1} << 63 : 0;
            } else if (oneIn(8)) {  // Lanes that are alike, as in text.
                value.words[1] = std::rotl(value.words[0], 64 / 2 * static_cast<int>(type.laneBits() < 64));
            }
            entry = {value.words[0], value.words[1]};
        }
    }
}

const StateMaker::Pool& StateMaker::poolFor(const Sample& sample, bool isForMemory) {
    const ZydisDecodedOperand* source = isForMemory ? sample.memoryOperand() : nullptr;
    source = source != nullptr ? source : &sample.operands[1];
    const auto suits = [&](const auto& entry) {
        const bool isFloat = source->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
                             source->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
        return entry.first.laneBits() == source->element_size && entry.first.isFloat() == isFloat;
    };
    const auto found = std::ranges::find_if(pools_, suits);
    return found == pools_.end() || oneIn(8) ? pools_[random_.below(pools_.size())].second : found->second;
}

// Some registers repeat others, or nearly.
void StateMaker::fill(std::span<VectorImage::Register> registers, const Pool& pool) {
    std::copy_n(pool.begin() + random_.below(pool.size() - registers.size()), registers.size(),
                registers.begin());
    if (oneIn(6)) {
        for (auto& value : registers.subspan(1)) {
            value = {registers[0][0] ^ u64{random_.below(2)} << random_.below(63), registers[0][1]};
        }
    }
}

VectorImage StateMaker::drawVectors(const Sample& sample) {
    const auto masks = [&] { return oneIn(4) ? random_.below(64) : kAllExceptions; };
    constexpr std::array kPrecisions{0, 2, 3, 3};
    VectorImage image{.components = kComponents};
    image.control = masks() | fcw::kAlwaysSet | kPrecisions[random_.below(4)] << fcw::kPrecisionShift |
                    random_.below(4) << fcw::kRoundingShift;
    const u32 flags = oneIn(4) ? random_.below(0x80) & (oneIn(4) ? 0x7f : image.control) : 0;
    image.status =
        (random_.below(0x8000) & 0x7f00) | flags | ((flags & ~image.control) != 0 ? fsw::kSummaryAndBusy : 0);
    image.tags = oneIn(4) ? random_.below(0x100)
                          : std::rotl<u8>(0x7f, static_cast<int>(bitField(image.status, fsw::kTopShift, 3)));
    image.mxcsr = masks() << mxcsr::kMaskShift | (oneIn(4) ? random_.below(64) : 0) |
                  (oneIn(2) ? random_.below(0x10000) & ~mxcsr::kDefault & ~kAllExceptions : 0);
    const Pool& pool = poolFor(sample, false);
    fill(image.xmm, pool);
    fill(image.ymmHigh, pool);
    fill(image.st, sample.name().starts_with('f') ? pools_.back().second : pool);
    for (auto& value : image.st) {
        value[1] &= lowMask(16);
    }
    return image;
}

void StateMaker::aimAddress(const ZydisDecodedOperand& operand, Snapshot& state) {
    if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        const unsigned number = static_cast<u8>(ZydisRegisterGetId(operand.mem.index));
        for (auto* half : {&state.vectors.xmm[number], &state.vectors.ymmHigh[number]}) {
            std::ranges::generate(*half, [&] { return u64{random_.below(32)} - 8; });
        }
    } else if (const auto index = gprNumber(operand.mem.index)) {
        state.gpr[*index] = u64{random_.below(3)} * 64;
    }
    if (const auto base = gprNumber(operand.mem.base)) {
        const u64 pageEnd = oneIn(3) ? kDataBytes : kPageBytes;
        const u64 offset = oneIn(6) ? pageEnd - random_.below(operand.size / 8 + 2)
                                    : 0x400 + random_.below(16) * 64 + (oneIn(6) ? random_.below(64) : 0);
        state.gpr[*base] = kData + offset - (oneIn(2) ? operand.mem.disp.value : 0);
    }
}

// Keeps the instruction within the pages, and off the host's other state.
void StateMaker::tame(const Sample& sample, Snapshot& state) {
    const ZydisDecodedOperand* memory = sample.memoryOperand();
    const auto offset = [&] { return dataOffset(sample, *memory, state); };
    const auto setSmall = [&](ZydisRegister name, unsigned range, unsigned below) {
        state.gpr[gprNumber(name).value()] = u64{random_.below(range)} - below;
    };
    const u64 stackTop = state.gpr[Rsp] - kData;
    const u64 target = state.rip + 32 + random_.below(64);
    if (sample.info.meta.category == ZYDIS_CATEGORY_STRINGOP || sample.name().starts_with("loop")) {
        setSmall(ZYDIS_REGISTER_RCX, 40, 0);
    } else if (sample.isOneOf({"bt", "btc", "btr", "bts"}) && memory != nullptr &&
               sample.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        setSmall(sample.operands[1].reg.value, 2000, 1000);
    } else if (sample.isOneOf({"pcmpestri", "pcmpestrm"}) && memory == nullptr && !oneIn(4)) {
        setSmall(ZYDIS_REGISTER_RAX, 40, 20);
        setSmall(ZYDIS_REGISTER_RDX, 40, 20);
    } else if (sample.name().starts_with("popf")) {
        const u32 flags = random_.next(I32).low() & ~(rflags::kTf | rflags::kAc);
        place(state, stackTop, static_cast<u16>(flags));
        place(state, stackTop, flags);
    } else if (sample.isOneOf({"ret"})) {
        place(state, stackTop, target);
    } else if (sample.isOneOf({"call", "jmp"}) && sample.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        if (memory != nullptr) {
            place(state, offset(), target);
        } else {
            state.gpr[gprNumber(sample.operands[0].reg.value).value()] = target;
        }
    } else if (sample.isOneOf({"ldmxcsr"})) {
        place(state, offset(), random_.below(0x11000));
    } else if (sample.isOneOf({"enter", "leave"})) {
        state.gpr[Rbp] = kData + kDataBytes / 2;
    } else if (sample.name().starts_with("xsave") || sample.name().find("xrstor") != std::string_view::npos) {
        if (!sample.name().starts_with('f')) {
            setSmall(ZYDIS_REGISTER_RAX, 8, 0);
            state.gpr[Rdx] = 0;
        }
        VectorImage image = drawVectors(sample);
        image.components = random_.below(8);
        image.mxcsr |= oneIn(16) ? 1 << 20 : 0;
        image.restOfHeader[1] = oneIn(16) ? 1 : 0;
        place(state, offset(), image);
    }
}

Snapshot StateMaker::draw(const Sample& sample) {
    constexpr u64 kUserFlags = rflags::kStatus | rflags::kDf;
    Snapshot state{.rip = kCode,
                   .flags = (random_.below(0x1000) & kUserFlags) | rflags::kAlwaysSet | rflags::kIf,
                   .vectors = drawVectors(sample)};
    const unsigned width = sample.info.operand_width;
    for (u64& value : state.gpr) {
        const u64 low = oneIn(8) ? random_.below(70) : random_.next(intType(width)).low();
        value = (low | (random_.next(I64).low() & ~lowMask(width))) & lowMask(sample.is64Bit ? 64 : 32);
    }
    if (oneIn(4)) {  // For comparisons and CMPXCHG.
        std::fill(state.gpr.begin(), state.gpr.end(), state.gpr[0]);
    }
    const Pool& pool = poolFor(sample, true);
    std::memcpy(state.data.data(), &pool[random_.below(pool.size() - kDataBytes / sizeof pool[0])],
                kDataBytes);
    for (const ZydisDecodedOperand& operand : std::span{sample.operands.data(), sample.info.operand_count}) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
            aimAddress(operand, state);
        }
    }
    if (sample.name().starts_with("cmpxchg") && sample.memoryOperand() != nullptr && oneIn(2)) {
        const u64 offset = dataOffset(sample, *sample.memoryOperand(), state);
        place(state, offset, std::array{state.gpr[Rax], state.gpr[Rdx]});
        place(state, offset + (sample.isOneOf({"cmpxchg8b"}) ? 4 : 8), state.gpr[Rdx]);
    }
    tame(sample, state);
    return state;
}

}  // namespace glassbox::x86::test
