// Intel SDM vol. 1, chapter 13: XSAVE and its kin. Every component counts as in use, so the optimised forms
// save as much as the plain one. No model has a component for supervisors.

#include "cpu/x86/simd/image.h"
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/xsave_area.h"

namespace glassbox::x86 {
namespace {

using enum Direction;

enum class Form : u8 { Standard, Compact, Supervisor };

constexpr u64 kCompacted = u64{1} << 63;

struct Header {
    u64 present, layout;
    std::array<u64, 6> reserved;

    bool isCompact() const { return (layout & kCompacted) != 0; }
};

template <Form kForm>
void save(X86Cpu& cpu, u64 address, bool isWide, u64 requested) {
    constexpr bool kIsCompact = kForm != Form::Standard;
    const Image image{cpu, address, Save};
    const u64 wanted = requested & cpu.state().xcr0;
    std::array<u64, 3> header{};
    if (!kIsCompact) {
        Image{cpu, address, Restore}.transfer(xsave::kHeader, header);
    }
    transferComponents(cpu, image, {wanted, wanted, kIsCompact}, isWide);
    if ((wanted & xcr0::kPkru) != 0) {
        image.transfer(xsave::offsetOf(xsave::kPkru, wanted, kIsCompact), cpu.state().pkru, sizeof(u32));
    }
    header = {header[0] | wanted, wanted | kCompacted};
    image.transfer(xsave::kHeader, header, (kIsCompact ? 2 : 1) * sizeof(u64));
}

bool isSound(const X86Cpu& cpu, const Header& header, Form form) {
    const u64 enabled = cpu.state().xcr0;
    if (!header.isCompact()) {
        return form != Form::Supervisor && (header.present & ~enabled) == 0 && header.layout == 0 &&
               header.reserved[0] == 0;
    }
    const u64 layout = header.layout & ~kCompacted;
    return (form == Form::Supervisor || cpu.model().has(Feature::Xsavec)) && (layout & ~enabled) == 0 &&
           (header.present & ~layout) == 0 && header.reserved == decltype(header.reserved){};
}

template <Form kForm>
void restore(X86Cpu& cpu, u64 address, bool isWide, u64 requested) {
    const Image image{cpu, address, Restore};
    const u64 wanted = requested & cpu.state().xcr0;
    Header header{};
    image.transfer(xsave::kHeader, header, offsetof(Header, reserved) + sizeof(u64));
    if (header.isCompact()) {
        image.transfer(xsave::kHeader, header);
    }
    require(isSound(cpu, header, kForm),
            {"the XSAVE header has reserved bits set, or names state that XCR0 lacks"});
    u64 keys = (wanted & xcr0::kPkru) != 0 ? 0 : cpu.state().pkru;
    if ((wanted & header.present & xcr0::kPkru) != 0) {
        image.transfer(xsave::offsetOf(xsave::kPkru, header.layout, header.isCompact()), keys, sizeof(u32));
    }
    transferComponents(cpu, image, {wanted, header.present, header.isCompact()}, isWide);
    cpu.state().pkru = keys;
}

// By Direction and Form.
constexpr std::array<std::array<ir::Helper, 3>, 2> kHelpers{{
    {{{"xrstor", asImageHelper<restore<Form::Standard>>},
      {},
      {"xrstors", asImageHelper<restore<Form::Supervisor>>}}},
    {{{"xsave", asImageHelper<save<Form::Standard>>},
      {"xsavec", asImageHelper<save<Form::Compact>>},
      {"xsaves", asImageHelper<save<Form::Compact>>}}},
}};

void transfer(Translator& t, Direction direction, Form form) {
    if (form == Form::Supervisor && !t.requireKernel()) {
        return;
    }
    const Value requested = t.zext(I64, t.gpr(Rax, I32));  // EDX names no component that we have.
    // XRSTOR has yet to learn the form, so its segment need hold only the shorter one.
    const bool mayBeCompact = form != Form::Standard || direction == Restore;
    const auto checkSegment = [&](const xsave::Component& last) {
        t.linear(t.address(0), xsave::sizeOf(last.bit, mayBeCompact), direction == Save,
                 t.bit(requested, std::countr_zero(last.bit)));
    };
    if (simdModeOf(t).allowsAvx != 0) {
        checkSegment(xsave::kAvx);
    }
    if (simdModeOf(t).savesKeys != 0) {
        checkSegment(xsave::kPkru);
    }
    callOnImage(t, kHelpers[static_cast<unsigned>(direction)][static_cast<unsigned>(form)], direction,
                xsave::kHeaderEnd, I8, 6, t.info().raw.rex.W, requested);
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_XSAVE, ifAdmitted<admitXsave, transfer, Save, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XSAVE64, ifAdmitted<admitXsave, transfer, Save, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XSAVEOPT, ifAdmitted<admitXsave, transfer, Save, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XSAVEOPT64, ifAdmitted<admitXsave, transfer, Save, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XSAVEC, ifAdmitted<admitXsave, transfer, Save, Form::Compact>},
    Row{ZYDIS_MNEMONIC_XSAVEC64, ifAdmitted<admitXsave, transfer, Save, Form::Compact>},
    Row{ZYDIS_MNEMONIC_XSAVES, ifAdmitted<admitXsave, transfer, Save, Form::Supervisor>},
    Row{ZYDIS_MNEMONIC_XSAVES64, ifAdmitted<admitXsave, transfer, Save, Form::Supervisor>},
    Row{ZYDIS_MNEMONIC_XRSTOR, ifAdmitted<admitXsave, transfer, Restore, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XRSTOR64, ifAdmitted<admitXsave, transfer, Restore, Form::Standard>},
    Row{ZYDIS_MNEMONIC_XRSTORS, ifAdmitted<admitXsave, transfer, Restore, Form::Supervisor>},
    Row{ZYDIS_MNEMONIC_XRSTORS64, ifAdmitted<admitXsave, transfer, Restore, Form::Supervisor>},
};

}  // namespace

Rows xsaveRows() { return kRows; }

}  // namespace glassbox::x86
