// X86Inspector: registers, for people and for gdb.

#include "cpu/x86/inspect/x86_inspector.h"

namespace glassbox::x86 {
namespace {

using Fields = std::span<const emu::BitField>;
using Format = emu::RegisterView::Format;

constexpr auto kFlags = std::to_array<emu::BitField>({{"CF", 0},
                                                      {"PF", 2},
                                                      {"AF", 4},
                                                      {"ZF", 6},
                                                      {"SF", 7},
                                                      {"TF", 8},
                                                      {"IF", 9},
                                                      {"DF", 10},
                                                      {"OF", 11},
                                                      {"IOPL", 12, 2},
                                                      {"NT", 14},
                                                      {"RF", 16},
                                                      {"VM", 17},
                                                      {"AC", 18},
                                                      {"VIF", 19},
                                                      {"VIP", 20},
                                                      {"ID", 21}});
constexpr auto kAttributes = std::to_array<emu::BitField>(
    {{"type", 0, 4}, {"S", 4}, {"DPL", 5, 2}, {"P", 7}, {"L", 13}, {"D", 14}, {"G", 15}});
constexpr auto kCr0 = std::to_array<emu::BitField>({{"PE", 0},
                                                    {"MP", 1},
                                                    {"EM", 2},
                                                    {"TS", 3},
                                                    {"ET", 4},
                                                    {"NE", 5},
                                                    {"WP", 16},
                                                    {"AM", 18},
                                                    {"NW", 29},
                                                    {"CD", 30},
                                                    {"PG", 31}});
constexpr auto kCr4 = std::to_array<emu::BitField>(
    {{"VME", 0},         {"PVI", 1},   {"TSD", 2},   {"DE", 3},        {"PSE", 4},
     {"PAE", 5},         {"MCE", 6},   {"PGE", 7},   {"PCE", 8},       {"OSFXSR", 9},
     {"OSXMMEXCPT", 10}, {"UMIP", 11}, {"LA57", 12}, {"FSGSBASE", 16}, {"PCIDE", 17},
     {"OSXSAVE", 18},    {"SMEP", 20}, {"SMAP", 21}, {"PKE", 22},      {"PKS", 24}});
constexpr auto kEfer =
    std::to_array<emu::BitField>({{"SCE", 0}, {"LME", 8}, {"LMA", 10}, {"NXE", 11}, {"SVME", 12}});
constexpr auto kXcr0 = std::to_array<emu::BitField>({{"X87", 0}, {"SSE", 1}, {"AVX", 2}, {"PKRU", 9}});
constexpr auto kDr6 = std::to_array<emu::BitField>(
    {{"B0", 0}, {"B1", 1}, {"B2", 2}, {"B3", 3}, {"BD", 13}, {"BS", 14}, {"BT", 15}});
constexpr auto kDr7 = std::to_array<emu::BitField>(
    {{"L0", 0}, {"G0", 1}, {"L1", 2}, {"G1", 3}, {"L2", 4}, {"G2", 5}, {"L3", 6}, {"G3", 7}, {"GD", 13}});
constexpr auto kMxcsr = std::to_array<emu::BitField>({{"IE", 0},
                                                      {"DE", 1},
                                                      {"ZE", 2},
                                                      {"OE", 3},
                                                      {"UE", 4},
                                                      {"PE", 5},
                                                      {"DAZ", 6},
                                                      {"masks", 7, 6},
                                                      {"RC", 13, 2},
                                                      {"FTZ", 15}});
constexpr auto kX87Control = std::to_array<emu::BitField>({{"masks", 0, 6}, {"PC", 8, 2}, {"RC", 10, 2}});
constexpr auto kX87Status = std::to_array<emu::BitField>({{"IE", 0},
                                                          {"DE", 1},
                                                          {"ZE", 2},
                                                          {"OE", 3},
                                                          {"UE", 4},
                                                          {"PE", 5},
                                                          {"SF", 6},
                                                          {"ES", 7},
                                                          {"C0", 8},
                                                          {"C1", 9},
                                                          {"C2", 10},
                                                          {"TOP", 11, 3},
                                                          {"C3", 14}});

struct Decoded {
    std::string_view group;
    const char* name;
    Fields fields;
};

// Those that are the same in every mode.
constexpr std::array kOthers{
    Decoded{"Control", "cr0", kCr0},
    Decoded{"Control", "cr2"},
    Decoded{"Control", "cr3"},
    Decoded{"Control", "cr4", kCr4},
    Decoded{"Control", "efer", kEfer},
    Decoded{"Control", "xcr0", kXcr0},
    Decoded{"Control", "gdtr_base"},
    Decoded{"Control", "gdtr_limit"},
    Decoded{"Control", "idtr_base"},
    Decoded{"Control", "idtr_limit"},
    Decoded{"Control", "kernel_gs_base"},
    Decoded{"Debug", "dr0"},
    Decoded{"Debug", "dr1"},
    Decoded{"Debug", "dr2"},
    Decoded{"Debug", "dr3"},
    Decoded{"Debug", "dr6", kDr6},
    Decoded{"Debug", "dr7", kDr7},
};

constexpr std::array kGdbOrder64{"rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"};
constexpr unsigned kLegacyGprs = 8;

std::string numbered(const char* prefix, unsigned number) { return prefix + std::to_string(number); }

std::string narrowName(std::string name) { return name.replace(0, 1, "e"); }

emu::GdbTarget::Feature coreFeature(bool isWide) {
    const unsigned bits = isWide ? 64 : 32;
    emu::GdbTarget::Feature core{"org.gnu.gdb.i386.core"};
    const auto addWord = [&](const std::string& name, unsigned width, std::string_view type) {
        core.registers.push_back({isWide ? name : narrowName(name), width, type, name});
    };
    for (unsigned number = 0; number < (isWide ? kGprCount : kLegacyGprs); ++number) {
        const std::string name = isWide && number < kLegacyGprs ? kGdbOrder64[number] : kGprNames[number];
        addWord(name, bits, name == "rsp" || name == "rbp" ? "data_ptr" : (isWide ? "int64" : "int32"));
    }
    addWord("rip", bits, "code_ptr");
    core.registers.push_back({"eflags", 32, "uint32", "rflags", 0, kFlags});
    for (const SegmentId id : {Cs, Ss, Ds, Es, Fs, Gs}) {
        core.registers.push_back({kSegmentNames[id], 32, "int32", kSegmentNames[id]});
    }
    for (unsigned number = 0; number < kStackDepth; ++number) {
        core.registers.push_back({numbered("st", number), 80, "i387_ext", numbered("st", number)});
    }
    for (const auto& [name, source] : {std::pair{"fctrl", "fcw"},
                                       {"fstat", "fsw"},
                                       {"ftag", "ftw"},
                                       {"fiseg", ""},
                                       {"fioff", ""},
                                       {"foseg", ""},
                                       {"fooff", ""},
                                       {"fop", ""}}) {
        core.registers.push_back({name, 32, "int32", source});
    }
    return core;
}

}  // namespace

std::vector<emu::RegisterView> X86Inspector::registerViews() const {
    const State& state = cpu_.state();
    const unsigned wordBits = state.isLongMode() ? 64 : 32;
    std::vector<emu::RegisterView> views;
    const auto add = [&](std::string_view group, const std::string& name, Fields fields = {},
                         Format format = Format::Integer) -> emu::RegisterView& {
        const unsigned index = indexOf(name);
        const unsigned bits = cpu_.registers()[index].bits;
        return views.emplace_back(emu::RegisterView{
            group, name, index, format == Format::Integer ? std::min(bits, wordBits) : bits, format, fields});
    };
    const auto addGeneral = [&](const std::string& name, Fields fields = {}) {
        emu::RegisterView& view = add("General", name, fields);
        view.name = state.is64Bit() ? name : narrowName(name);
        view.bits = state.is64Bit() ? 64 : 32;
    };
    for (unsigned number = 0; number < (state.is64Bit() ? kGprCount : kLegacyGprs); ++number) {
        addGeneral(number < kLegacyGprs ? kGdbOrder64[number] : kGprNames[number]);
    }
    addGeneral("rip");
    addGeneral("rflags", kFlags);
    for (const std::string name : {"cs", "ss", "ds", "es", "fs", "gs", "ldtr", "tr"}) {
        add("Segments", name);
        add("Segments", name + "_base");
        add("Segments", name + "_limit");
        add("Segments", name + "_attributes", kAttributes);
    }
    for (const Decoded& each : kOthers) {
        add(each.group, each.name, each.fields);
    }
    add("x87", "fcw", kX87Control);
    add("x87", "fsw", kX87Status);
    add("x87", "ftw");
    for (unsigned number = 0; number < kStackDepth; ++number) {
        add("x87", numbered("st", number), {}, Format::Float);
    }
    add("Vector", "mxcsr", kMxcsr);
    for (unsigned number = 0; number < (state.is64Bit() ? kVectorCount : kLegacyGprs); ++number) {
        add("Vector", numbered((state.xcr0 & xcr0::kAvx) != 0 ? "ymm" : "xmm", number), {}, Format::Vector);
    }
    for (unsigned number = 0; number < kStackDepth; ++number) {
        add("MMX", numbered("mm", number), {}, Format::Vector);
    }
    return views;
}

std::vector<emu::RegisterAlias> X86Inspector::registerAliases() const {
    std::vector<emu::RegisterAlias> aliases;
    const auto addNarrow = [&](const std::string& name) {
        aliases.push_back({narrowName(name), indexOf(name), 32});
        aliases.push_back({name.substr(1), indexOf(name), 16});
    };
    addNarrow("rip");
    addNarrow("rflags");
    for (unsigned number = 0; number < kGprCount; ++number) {
        const std::string name = kGprNames[number];
        const unsigned index = indexOf(name);
        if (number >= kLegacyGprs) {
            aliases.insert(aliases.end(),
                           {{name + "d", index, 32}, {name + "w", index, 16}, {name + "b", index, 8}});
            continue;
        }
        addNarrow(name);
        if (name.ends_with('x')) {
            aliases.insert(aliases.end(),
                           {{name.substr(1, 1) + "l", index, 8}, {name.substr(1, 1) + "h", index, 8, 8}});
        } else {
            aliases.push_back({name.substr(1) + "l", index, 8});
        }
    }
    return aliases;
}

emu::CallConvention X86Inspector::callConvention() const {
    const Mode mode = cpu_.state().mode();
    emu::CallConvention convention{mode.is64Bit ? 8U : (mode.bigCode ? 4U : 2U), indexOf("rsp")};
    convention.stackBase = mode.is64Bit ? 0 : cpu_.state().segments[Ss].base;
    convention.stackPointerBits = mode.is64Bit ? 64 : (mode.bigStack ? 32 : 16);
    for (unsigned number = 0; number < (mode.is64Bit ? kGprCount : kLegacyGprs); ++number) {
        convention.dwarfRegisters.push_back(
            indexOf(kGprNames[mode.is64Bit && number < kLegacyGprs ? kDwarfOrder64[number] : number]));
    }
    const auto addOthers = [&](const char* stem, unsigned firstNumber, unsigned count) {
        const unsigned first = indexOf(numbered(stem, 0)), stride = indexOf(numbered(stem, 1)) - first;
        for (unsigned each = 0; each < count; ++each) {
            convention.otherDwarfRegisters.emplace_back(firstNumber + each, first + each * stride);
        }
    };
    addOthers("xmm", mode.is64Bit ? 17 : 21, mode.is64Bit ? kVectorCount : kLegacyGprs);
    addOthers("st", mode.is64Bit ? 33 : 11, kStackDepth);
    return convention;
}

emu::GdbTarget X86Inspector::gdbTarget(emu::GdbTarget::Mode described) const {
    const Mode mode = cpu_.state().mode();
    const bool followsMode = described == emu::GdbTarget::Mode::Present;
    const bool isWide =
        followsMode ? mode.is64Bit
                    : described == emu::GdbTarget::Mode::Widest && cpu_.model().has(Feature::LongMode);
    const unsigned bits = isWide ? 64 : 32;
    emu::GdbTarget::Feature sse{"org.gnu.gdb.i386.sse"};
    emu::GdbTarget::Feature avx{"org.gnu.gdb.i386.avx"};
    for (unsigned number = 0; number < (isWide ? kVectorCount : kLegacyGprs); ++number) {
        sse.registers.push_back({numbered("xmm", number), 128, "vec128", numbered("xmm", number)});
        avx.registers.push_back(
            {numbered("ymm", number) + "h", 128, "uint128", numbered("ymm", number), 128});
    }
    sse.registers.push_back({"mxcsr", 32, "uint32", "mxcsr", 0, kMxcsr});
    emu::GdbTarget::Feature system{"glassbox.x86.system"};
    const auto addSystem = [&](const std::string& name, Fields fields = {}) {
        system.registers.push_back({name, bits, isWide ? "uint64" : "uint32", name, 0, fields});
    };
    for (const Decoded& each : kOthers) {
        addSystem(each.name, each.fields);
    }
    for (const std::string name : kSegmentNames) {
        addSystem(name + "_base");
    }
    addSystem("cs_attributes");
    addSystem("ldtr");
    addSystem("tr");
    emu::GdbTarget target{isWide ? "i386:x86-64" : (followsMode && !mode.bigCode ? "i8086" : "i386"),
                          {coreFeature(isWide), sse},
                          "rip"};
    target.compatibles = {"i386", "i386:x86-64"};
    if (cpu_.model().has(Feature::Avx)) {
        target.features.push_back(avx);
    }
    target.features.push_back(system);
    return target;
}

}  // namespace glassbox::x86
