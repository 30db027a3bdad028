#include "tests/differential/x86/latitude.h"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "cpu/x86/control_bits.h"
#include "cpu/x86/simd/state.h"
#include "tests/differential/x86/states.h"

namespace glassbox::x86::test {
namespace {

constexpr u32 kUnderflowFlag = 0x10, kInexactFlag = 0x20;

template <typename Word>
void adopt(Word& host, Word ours, u64 bits) {
    host ^= (host ^ ours) & bits;
}

bool isGeneralOrPageFault(const Snapshot& end) {
    return end.exception == Exception::GeneralProtection || end.exception == Exception::PageFault;
}

long double valueOf(const VectorImage::Register& bits) { return std::bit_cast<long double>(bits); }

class Latitude {
public:
    Latitude(const Sample& sample, const Snapshot& start, const Snapshot& ours, Snapshot& host)
        : sample_(sample), start_(start), ours_(ours), host_(host) {}

    void allow() {
        adopt(host_.flags, ours_.flags, rflags::kRf);
        if (!sample_.is64Bit) {
            for (unsigned number = 0; number < kGprCount; ++number) {
                adopt(host_.gpr[number], ours_.gpr[number], ~lowMask(number < 8 ? 32 : 0));
            }
        }
        // Intel's manual wants SHA's operand aligned, and AMD's CPUs take any.
        if (sample_.info.meta.isa_ext == ZYDIS_ISA_EXT_SHA &&
            ours_.exception == Exception::GeneralProtection && isMisaligned()) {
            host_ = ours_;
        }
        if (host_.rip == start_.rip && host_.exception != Exception::InvalidOpcode) {
            return afterFault();
        }
        // Intel's CPUs do not look at a destination that an unmasked x87 exception spares, and AMD's do.
        if (raisesUnmasked(host_) && isGeneralOrPageFault(ours_) && sample_.isOneOf({"fstp", "fbstp"})) {
            host_ = ours_;
        }
        allowForIntegers();
        allowForX87();
        allowForVectors();
        allowInImages();
    }

private:
    void adoptData(u64 offset, unsigned bytes) {
        for (; bytes > 0 && offset < kDataBytes; ++offset, --bytes) {
            host_.data[offset] = ours_.data[offset];
        }
    }

    bool isMisaligned() const {
        const ZydisDecodedOperand* memory = sample_.memoryOperand();
        return memory != nullptr && dataOffset(sample_, *memory, start_) % sizeof(VectorImage::Register) != 0;
    }

    bool raisesUnmasked(const Snapshot& end) const {
        return (end.vectors.status & ~start_.vectors.status & fsw::kSummaryAndBusy) != 0;
    }

    // An instruction with many accesses may have made some of them.
    void afterFault() {
        // Bytes that a mask or an unmasked x87 exception spares may fault all the same.
        const bool sparesBytes = sample_.isOneOf({"maskmovq", "maskmovdqu"}) || raisesUnmasked(ours_);
        // AMD's CPUs raise #GP for an access across 4 GiB, and may find the end of an image unmapped before
        // they find a reserved bit in it.
        const bool isEitherFault = (isGeneralOrPageFault(host_) && isGeneralOrPageFault(ours_)) &&
                                   (sample_.name().find("xrstor") != std::string_view::npos ||
                                    (!sample_.is64Bit && host_.exception == Exception::GeneralProtection &&
                                     ours_.faultAddress > UINT32_MAX - sizeof(VectorImage)));
        if (isEitherFault) {
            host_.exception = ours_.exception;
        }
        if (sparesBytes && host_.exception == Exception::PageFault) {
            host_ = ours_;
        }
        const ZydisDecodedOperand* memory = sample_.memoryOperand();
        const bool isPiecemeal = (memory != nullptr && (memory->size > 256 || memory->size == 80 ||
                                                        memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
                                                        sample_.isOneOf({"fnstenv", "fldenv"}))) ||
                                 sample_.name().find("maskmov") != std::string_view::npos ||
                                 sample_.isOneOf({"enter", "pusha", "pushad", "popa", "popad"});
        if (sample_.isOneOf({"dpps", "dppd"})) {  // It may stop after any of its steps.
            adopt(host_.vectors.mxcsr, ours_.vectors.mxcsr, kAllExceptions);
        }
        // Only Intel's CPUs call an unmasked underflow to half precision inexact too.
        if (sample_.isOneOf({"cvtps2ph"}) && (host_.vectors.mxcsr & kUnderflowFlag) != 0 &&
            (host_.vectors.mxcsr & kUnderflowFlag << mxcsr::kMaskShift) == 0) {
            adopt(host_.vectors.mxcsr, ours_.vectors.mxcsr, kInexactFlag);
        }
        if (memory == sample_.operands.data() && isGeneralOrPageFault(ours_)) {
            afterFaultingStore();
        }
        if (isPiecemeal && host_.exception != Exception::X87Error) {
            host_.data = ours_.data;
            host_.vectors = ours_.vectors;
            host_.gpr = sample_.name().starts_with("popa") ? ours_.gpr : host_.gpr;
        }
        if (host_.exception == Exception::DivideError ||
            sample_.info.meta.category == ZYDIS_CATEGORY_STRINGOP) {
            adopt(host_.flags, ours_.flags, rflags::kStatus);
        }
    }

    // Intel's CPUs have done the instruction's other work by then, and AMD's have not.
    void afterFaultingStore() {
        if (sample_.isOneOf({"cvtps2ph"})) {
            adopt(host_.vectors.mxcsr, ours_.vectors.mxcsr, kAllExceptions);
            host_.exception = host_.exception == Exception::SimdError ? ours_.exception : host_.exception;
        }
        constexpr u32 kTop = 7 << fsw::kTopShift;
        const ZydisDecodedOperand& source = sample_.operands[1];
        if (source.type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(source.reg.value) == ZYDIS_REGCLASS_MMX &&
            (host_.vectors.status & kTop) == 0) {
            host_.vectors.status |= start_.vectors.status & kTop;
            auto& stack = host_.vectors.st;
            std::rotate(stack.begin(), stack.begin() + ((start_.vectors.status & kTop) >> fsw::kTopShift),
                        stack.end());
        }
    }

    void allowForIntegers() {
        u64 undefined = sample_.info.cpu_flags->undefined;
        const unsigned width = sample_.info.operand_width;
        if (sample_.isOneOf({"shl", "shr", "sar", "rol", "ror", "rcl", "rcr", "shld", "shrd"})) {
            const ZydisDecodedOperand& last = sample_.operands[sample_.info.operand_count_visible - 1];
            const u64 count =
                (last.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? last.imm.value.u : start_.gpr[Rcx]) %
                std::max(width, 32U);
            undefined = count == 0 ? 0 : (undefined & ~rflags::kOf) | (count > 1 ? rflags::kOf : 0);
            undefined |= count >= width && sample_.isOneOf({"shl", "shr"}) ? rflags::kCf : 0;
            if (count > width && sample_.isOneOf({"shld", "shrd"})) {
                host_ = ours_;
            }
        }
        if (sample_.isOneOf({"bsf", "bsr"}) && (host_.flags & rflags::kZf) != 0) {
            host_.gpr = ours_.gpr;
        }
        adopt(host_.flags, ours_.flags, undefined);
    }

    void allowForX87() {
        const std::array<std::pair<u32, u32>, 4> conditions{{{ZYDIS_FPUFLAG_C0, fsw::kC0},
                                                             {ZYDIS_FPUFLAG_C1, fsw::kC1},
                                                             {ZYDIS_FPUFLAG_C2, fsw::kC2},
                                                             {ZYDIS_FPUFLAG_C3, fsw::kC3}}};
        for (const auto& [flag, bit] : conditions) {
            adopt(host_.vectors.status, ours_.vectors.status,
                  (sample_.info.fpu_flags->undefined & flag) != 0 ? bit : 0);
        }
        // Intel's manual has these clear C1, and AMD's CPUs keep it.
        adopt(host_.vectors.status, ours_.vectors.status,
              sample_.isOneOf({"fcomi", "fcomip", "fucomi", "fucomip"}) ? fsw::kC1 : 0);
        if (sample_.isOneOf({"fprem", "fprem1"}) &&
            (host_.vectors.status & ours_.vectors.status & fsw::kC2) != 0) {
            host_.vectors = ours_.vectors;  // How far a partial reduction goes.
        }
        // A denormal that comes through untouched underflows on AMD's CPUs, and not on Intel's.
        const long double second = valueOf(start_.vectors.st[1]);
        const bool isUntouched = (sample_.isOneOf({"fscale"}) && second == 0) ||
                                 (sample_.isOneOf({"fprem", "fprem1"}) && std::isinf(second));
        if (isUntouched && raisesUnmasked(ours_) && !raisesUnmasked(host_) &&
            host_.vectors.st == start_.vectors.st) {
            host_.vectors = ours_.vectors;
        }
        if (sample_.isOneOf({"fsin", "fcos", "fsincos", "fptan", "fpatan", "f2xm1", "fyl2x", "fyl2xp1"})) {
            allowForTranscendentals();
        }
    }

    // Intel SDM vol. 1, 8.3.10: hardware is within 1.5 units in the last place. Rounding decides C1, and
    // underflow at its edge.
    void allowForTranscendentals() {
        const u32 flagsDiffer = host_.vectors.status ^ ours_.vectors.status;
        const long double operand = std::fabs(valueOf(start_.vectors.st[0]));
        if ((sample_.isOneOf({"f2xm1"}) && operand > 1 && !std::isinf(operand)) ||
            (sample_.isOneOf({"fyl2xp1"}) && operand > 0.29) ||
            (operand != 0 && operand <= 2 * LDBL_MIN && (flagsDiffer & kUnderflowFlag) != 0)) {
            host_.vectors = ours_.vectors;
        }
        for (const unsigned index : {0, 1}) {
            const long double ours = valueOf(ours_.vectors.st[index]);
            const long double host = valueOf(host_.vectors.st[index]);
            if (host != ours && std::nextafter(std::nextafter(ours, host), host) == host) {
                host_.vectors.st[index] = ours_.vectors.st[index];
            }
        }
        adopt(host_.vectors.status, ours_.vectors.status,
              ((host_.vectors.status ^ start_.vectors.status) & fsw::kStackFault) == 0 ? fsw::kC1 : 0);
    }

    // In each lane of the destination for which `isClose(host's, ours)`.
    template <typename Lane, typename Function>
    void adoptLanes(Function isClose) {
        const unsigned number = static_cast<u8>(ZydisRegisterGetId(sample_.operands[0].reg.value));
        for (const auto file : {&VectorImage::xmm, &VectorImage::ymmHigh}) {
            using Lanes = std::array<Lane, sizeof(VectorImage::Register) / sizeof(Lane)>;
            auto lanes = std::bit_cast<Lanes>((host_.vectors.*file)[number]);
            std::ranges::transform(lanes, std::bit_cast<Lanes>((ours_.vectors.*file)[number]), lanes.begin(),
                                   [&](Lane host, Lane ours) { return isClose(host, ours) ? ours : host; });
            (host_.vectors.*file)[number] = std::bit_cast<VectorImage::Register>(lanes);
        }
    }

    void allowForVectors() {
        const auto areNans = [](auto host, auto ours) { return std::isnan(host) && std::isnan(ours); };
        if (sample_.isOneOf({"dpps"})) {
            adoptLanes<float>(areNans);
        } else if (sample_.isOneOf({"dppd"})) {
            adoptLanes<double>(areNans);
        } else if (sample_.isOneOf({"rcpps", "rcpss", "rsqrtps", "rsqrtss"})) {
            // Each may be off by 1.5 * 2^-12, and so be flushed when the other is not.
            adoptLanes<float>([](float host, float ours) {
                const float larger = std::max(std::fabs(host), std::fabs(ours));
                return std::isnormal(larger) && std::signbit(host) == std::signbit(ours) &&
                       (std::fabs(host - ours) <= larger * 0x3p-12F || larger < 0x1.004p-126F);
            });
        }
    }

    // Pointers to the latest x87 instruction, MXCSR's mask, and which components count as in use.
    void allowInImages() {
        const ZydisDecodedOperand* memory = sample_.memoryOperand();
        const u64 offset = memory != nullptr ? dataOffset(sample_, *memory, start_) : 0;
        if (sample_.isOneOf({"fnstenv", "fnsave"})) {
            const unsigned field = sample_.info.operand_width == 16 ? 2 : 4;
            adoptData(offset + 3 * field, 4 * field);
        } else if (sample_.name().find("xsave") != std::string_view::npos) {
            adoptData(offset + offsetof(VectorImage, opcode),
                      offsetof(VectorImage, mxcsr) - offsetof(VectorImage, opcode));
            adoptData(offset + offsetof(VectorImage, mxcsrMask), sizeof(u32));
        }
    }

    const Sample& sample_;
    const Snapshot& start_;
    const Snapshot& ours_;
    Snapshot& host_;
};

}  // namespace

void allowLatitude(const Sample& sample, const Snapshot& start, const Snapshot& ours, Snapshot& host) {
    Latitude{sample, start, ours, host}.allow();
}

}  // namespace glassbox::x86::test
