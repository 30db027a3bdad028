// Saving and restoring whole units: FSTENV, FSAVE, FXSAVE and their counterparts.
#include <cstring>

#include "cpu/x86/simd/image.h"
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/xsave_area.h"

namespace glassbox::x86 {
namespace {

constexpr unsigned kRegisterBytes = 10;
constexpr unsigned kOpcodeBits = 11;

// Intel SDM vol. 1, figures 8-9 to 8-12: seven fields of the operand size.
class Environment {
public:
    Environment(const State& state, unsigned fieldBytes)
        : isSegmented_(state.usesDescriptors()), fieldBytes_(fieldBytes) {}

    void save(const Image& image, const SimdState& simd) {
        constexpr u32 kReserved = 0xffff0000;
        const ir::stack::State& x87 = simd.x87;
        const X87Pointers& pointers = simd.pointers;
        fields_ = {kReserved | x87.control, kReserved | x87.statusWord(), kReserved | simd.tagWord()};
        putPointer(kCode, pointers.codeSelector, pointers.ip);
        putPointer(kData, pointers.dataSelector, pointers.dataPointer);
        fields_[kCode + 1] |= pointers.opcode << opcodeShift();
        fields_[kData + 1] |= isSegmented_ ? kReserved : 0;
        transfer(image);
    }

    void restore(const Image& image, SimdState& simd) {
        transfer(image);
        ir::stack::State& x87 = simd.x87;
        X87Pointers& pointers = simd.pointers;
        x87.setControlWord(fields_[0]);
        x87.setStatusWord(fields_[1]);
        simd.setTagWord(fields_[2]);
        std::tie(pointers.codeSelector, pointers.ip) = pointer(kCode);
        std::tie(pointers.dataSelector, pointers.dataPointer) = pointer(kData);
        pointers.opcode = bitField(fields_[kCode + 1], opcodeShift(), kOpcodeBits);
    }

    static constexpr unsigned kFieldCount = 7;

private:
    static constexpr unsigned kCode = 3, kData = 5, kUpperShift = 12;

    unsigned opcodeShift() const { return isSegmented_ ? 16 : 0; }

    // Without descriptors, it is a linear address in two parts.
    void putPointer(unsigned at, u16 selector, u32 offset) {
        const u32 linear = selector * 16 + offset;
        fields_[at] = isSegmented_ ? offset : linear | ~lowMask(16);
        fields_[at + 1] = isSegmented_ ? selector : linear >> 16 << kUpperShift;
    }

    std::pair<u16, u32> pointer(unsigned at) const {
        if (isSegmented_) {
            return {fields_[at + 1], fields_[at]};
        }
        return {0, bitField(fields_[at], 0, 16) | fields_[at + 1] >> kUpperShift << 16};
    }

    void transfer(const Image& image) {
        for (unsigned index = 0; index < kFieldCount; ++index) {
            image.transfer(index * fieldBytes_, fields_[index], fieldBytes_);
        }
    }

    bool isSegmented_;
    unsigned fieldBytes_;
    std::array<u32, kFieldCount> fields_{};
};

template <Direction kDirection>
void transferX87(X86Cpu& cpu, u64 address, unsigned fieldBytes, unsigned registerCount) {
    const Image image{cpu, address, kDirection};
    SimdState simd = cpu.state().simd;
    Environment environment{cpu.state(), fieldBytes};
    if (image.restores()) {
        environment.restore(image, simd);
    } else {
        environment.save(image, simd);
    }
    for (unsigned index = 0; index < registerCount; ++index) {
        image.transfer(Environment::kFieldCount * fieldBytes + index * kRegisterBytes, simd.x87.st(index),
                       kRegisterBytes);
    }
    if (!image.restores()) {
        simd.x87.control |= kAllExceptions;
        if (registerCount != 0) {
            simd.x87.reset();
            simd.pointers = {};
        }
    }
    cpu.state().simd = simd;
}

// Intel SDM vol. 1, 10.5.1 and 13.4.
namespace area {
constexpr unsigned kMxcsr = 24, kStack = 32, kXmm = 160, kLegacyBytes = 512;
}

struct LegacyHeader {
    u16 control, status, tags, opcode;
    u64 code, data;  // Without REX.W, each is a 32-bit offset and a selector.
};
static_assert(sizeof(LegacyHeader) == area::kMxcsr);

void transferX87Component(const Image& image, SimdState& simd, bool isWide) {
    ir::stack::State& x87 = simd.x87;
    X87Pointers& pointers = simd.pointers;
    const auto packed = [=](u16 selector, u64 offset) {
        return isWide ? offset : u64{selector} << 32 | static_cast<u32>(offset);
    };
    const auto unpacked = [=](u64 pointer) -> std::pair<u16, u64> {
        return {isWide ? 0 : pointer >> 32, isWide ? pointer : static_cast<u32>(pointer)};
    };
    LegacyHeader header{x87.control,
                        x87.statusWord(),
                        x87.tags,
                        pointers.opcode,
                        packed(pointers.codeSelector, pointers.ip),
                        packed(pointers.dataSelector, pointers.dataPointer)};
    image.transfer(0, header);
    if (image.restores()) {
        x87.setControlWord(header.control);
        x87.setStatusWord(header.status);
        x87.tags = header.tags;
        pointers.opcode = bitField(header.opcode, 0, kOpcodeBits);
        std::tie(pointers.codeSelector, pointers.ip) = unpacked(header.code);
        std::tie(pointers.dataSelector, pointers.dataPointer) = unpacked(header.data);
    }
    for (unsigned index = 0; index < kStackDepth; ++index) {
        simd.x87.st(index)[1] &= lowMask(16);
        image.transfer(area::kStack + index * sizeof(ir::stack::State::Register), simd.x87.st(index));
    }
}

template <Direction kDirection>
void transferLegacy(X86Cpu& cpu, u64 address, bool isWide) {
    constexpr u64 kComponents = xcr0::kX87 | xcr0::kSse;
    transferComponents(cpu, {cpu, address, kDirection}, {kComponents, kComponents}, isWide);
}

using enum Direction;
using Helpers = std::array<ir::Helper, 2>;  // By Direction.
constexpr Helpers kX87Helpers{
    {{"restore_x87", asImageHelper<transferX87<Restore>>}, {"save_x87", asImageHelper<transferX87<Save>>}}};
constexpr Helpers kLegacyHelpers{
    {{"fxrstor", asImageHelper<transferLegacy<Restore>>}, {"fxsave", asImageHelper<transferLegacy<Save>>}}};

void x87Image(Translator& t, Direction direction, unsigned registerCount) {
    if (direction == Restore) {
        waitForX87(t);
    }
    const Type field = t.info().operand_width == 16 ? I16 : I32;
    const unsigned bytes = Environment::kFieldCount * field.bytes() + registerCount * kRegisterBytes;
    callOnImage(t, kX87Helpers[static_cast<unsigned>(direction)], direction, bytes, field, 0, field.bytes(),
                t.constant(I64, registerCount));
}

void legacyImage(Translator& t, Direction direction) {
    callOnImage(t, kLegacyHelpers[static_cast<unsigned>(direction)], direction, area::kLegacyBytes, I8, 4,
                t.info().raw.rex.W);
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_FNSTENV, ifAdmitted<admitX87, x87Image, Save, 0>},
    Row{ZYDIS_MNEMONIC_FLDENV, ifAdmitted<admitX87, x87Image, Restore, 0>},
    Row{ZYDIS_MNEMONIC_FNSAVE, ifAdmitted<admitX87, x87Image, Save, kStackDepth>},
    Row{ZYDIS_MNEMONIC_FRSTOR, ifAdmitted<admitX87, x87Image, Restore, kStackDepth>},
    Row{ZYDIS_MNEMONIC_FXSAVE, ifAdmitted<admitX87, legacyImage, Save>},
    Row{ZYDIS_MNEMONIC_FXSAVE64, ifAdmitted<admitX87, legacyImage, Save>},
    Row{ZYDIS_MNEMONIC_FXRSTOR, ifAdmitted<admitX87, legacyImage, Restore>},
    Row{ZYDIS_MNEMONIC_FXRSTOR64, ifAdmitted<admitX87, legacyImage, Restore>},
};

}  // namespace

void transferComponents(X86Cpu& cpu, const Image& image, Components components, bool isWide) {
    const auto [wanted, present, isCompact] = components;
    SimdState simd = cpu.state().simd;
    if ((wanted & present & xcr0::kX87) != 0) {
        transferX87Component(image, simd, isWide);
    } else if ((wanted & xcr0::kX87) != 0) {
        simd.x87 = {};
        simd.pointers = {};
    }
    if ((wanted & (isCompact ? present & xcr0::kSse : xcr0::kSse | xcr0::kAvx)) != 0) {
        std::array<u32, 2> valueAndMask{simd.mxcsr(), mxcsr::kWritable};
        image.transfer(area::kMxcsr, valueAndMask);
        requireReservedClear("MXCSR", valueAndMask[0], ~u64{mxcsr::kWritable});
        simd.setMxcsr(valueAndMask[0]);
    } else if ((wanted & xcr0::kSse) != 0) {
        simd.setMxcsr(mxcsr::kDefault);
    }
    constexpr unsigned kHalfBytes = ir::I64x2.bytes();
    for (const unsigned half : {0, 1}) {
        const u64 component = wanted & (half == 0 ? xcr0::kSse : xcr0::kAvx);
        for (unsigned index = 0; component != 0 && index < kVectorCount / (cpu.state().is64Bit() ? 1 : 2);
             ++index) {
            u64& first = simd.ymm[index][2 * half];
            if ((present & component) != 0) {
                image.transfer((half == 0 ? area::kXmm : xsave::kAvx.offset) + index * kHalfBytes, first,
                               kHalfBytes);
            } else {
                std::fill_n(&first, 2, 0);
            }
        }
    }
    cpu.state().simd = simd;
}

void callOnImage(Translator& t, const ir::Helper& helper, Direction direction, unsigned bytes,
                 Type firstField, u8 alignLog2, u64 b, Value c) {
    const Value address = t.linear(t.address(0), bytes, direction == Save);
    t.load(firstField, t.address(0), {.alignLog2 = alignLog2, .forWrite = direction == Save});
    t.load(I8, t.displaced(t.address(0), bytes - 1), {.forWrite = direction == Save});
    t.flow().leaveIf(t.isNonzero(t.invoke(helper, address, t.constant(I64, b), c)));
}

Rows imageRows() { return kRows; }

}  // namespace glassbox::x86
