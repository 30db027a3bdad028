// Intel SDM vol. 2, CPUID. The caches that it describes are QEMU's; programs only tune themselves by them.

#include "cpu/x86/system/cpuid.h"

#include "cpu/x86/simd/xsave_area.h"
#include "cpu/x86/system/control.h"

namespace glassbox::x86 {
namespace {

using enum FeatureWord;

constexpr u32 kHypervisorLeaf = 0x4000'0000;
constexpr u32 kExtendedLeaf = 0x8000'0000;
constexpr u32 kLineBytes = 64;

struct Cache {
    u32 type;  // 1 for data, 2 for instructions, 3 for both.
    u32 level;
    u32 ways;
    u32 kibibytes;
};

constexpr std::array kIntelCaches{Cache{1, 1, 8, 32}, Cache{2, 1, 8, 32}, Cache{3, 2, 16, 4096},
                                  Cache{3, 3, 16, 16384}};

// Four characters from `start`, padded with zeros.
constexpr u32 textWord(std::string_view text, unsigned start) {
    std::array<char, 4> word{};
    text.copy(word.data(), word.size(), std::min<std::size_t>(start, text.size()));
    return std::bit_cast<u32>(word);
}

CpuidResult vendorLeaf(const Model& model, u32 lastLeaf) {
    constexpr auto spell = [](std::string_view name) {
        return CpuidResult{0, textWord(name, 0), textWord(name, 8), textWord(name, 4)};
    };
    constexpr CpuidResult kIntel = spell("GenuineIntel"), kAmd = spell("AuthenticAMD");
    CpuidResult result = model.vendor == Vendor::Intel ? kIntel : kAmd;
    result.eax = lastLeaf;
    return result;
}

// Features that have been added to a model bring their leaves with them.
u32 lastBasicLeaf(const Model& model) {
    const FeatureSet& features = model.features;
    const bool hasStructured =
        (features.word(StructuredEbx) | features.word(StructuredEcx) | features.word(StructuredEdx)) != 0;
    return std::max({model.lastBasicLeaf, model.has(Feature::Monitor) ? 5U : 0,
                     model.has(Feature::Arat) ? 6U : 0, hasStructured ? 7U : 0,
                     model.has(Feature::Xsave) ? 13U : 0});
}

u32 lastExtendedLeaf(const Model& model) { return kExtendedLeaf + (model.has(Feature::Svm) ? 0xa : 8); }

u32 apicId(const X86Cpu& cpu) { return cpu.apic() != nullptr ? cpu.apic()->initialId() : 0; }

unsigned socketBits(const emu::Topology& topology) { return topology.coreBits() + topology.threadBits(); }

CpuidResult featureLeaf(const X86Cpu& cpu) {
    constexpr u32 kOsXsave = 1 << 27, kHasSeveralInSocket = 1 << 28;
    const unsigned idBits = socketBits(cpu.model().topology);
    const u32 idsInSocket = idBits != 0 ? 1U << idBits : 0;
    FeatureSet features = cpu.model().features;
    if (cpu.apic() == nullptr || !cpu.apic()->isGloballyEnabled()) {
        features.set(Feature::Apic, false);
    }
    return {cpu.model().signature, apicId(cpu) << 24 | idsInSocket << 16 | kLineBytes / 8 << 8,
            features.word(BasicEcx) | ((cpu.state().cr4 & cr4::kOsXsave) != 0 ? kOsXsave : 0),
            features.word(BasicEdx) | (idBits != 0 ? kHasSeveralInSocket : 0)};
}

// The threads of a core share its caches, and the cores of a socket the last level.
CpuidResult cacheLeaf(const emu::Topology& topology, u32 subleaf) {
    constexpr u32 kSelfInitialising = 1 << 8;
    if (subleaf >= kIntelCaches.size()) {
        return {};
    }
    const Cache& cache = kIntelCaches[subleaf];
    const u32 otherSharers =
        lowMask(&cache == &kIntelCaches.back() ? socketBits(topology) : topology.threadBits());
    const u32 otherCores = lowMask(topology.coreBits());
    return {cache.type | cache.level << 5 | kSelfInitialising | otherSharers << 14 | otherCores << 26,
            (cache.ways - 1) << 22 | (kLineBytes - 1), cache.kibibytes * 1024 / cache.ways / kLineBytes - 1};
}

CpuidResult topologyLeaf(const X86Cpu& cpu, u32 subleaf) {
    constexpr u32 kThreadLevel = 1 << 8, kCoreLevel = 2 << 8;
    const emu::Topology& topology = cpu.model().topology;
    switch (subleaf) {
        case 0: return {topology.threadBits(), topology.threads, kThreadLevel | subleaf, apicId(cpu)};
        case 1: return {socketBits(topology), topology.cpusPerSocket(), kCoreLevel | subleaf, apicId(cpu)};
        default: return {0, 0, subleaf & UINT8_MAX, apicId(cpu)};
    }
}

CpuidResult xsaveLeaf(const X86Cpu& cpu, u32 subleaf) {
    const Model& model = cpu.model();
    const auto supported = static_cast<u32>(supportedXcr0(model));
    const bool canCompact = model.has(Feature::Xsavec) || model.has(Feature::Xsaves);
    if (subleaf == 0) {
        return {supported, xsave::sizeOf(cpu.state().xcr0, false), xsave::sizeOf(supported, false)};
    }
    if (subleaf == 1) {
        return {model.features.word(XsaveEax), canCompact ? xsave::sizeOf(cpu.state().xcr0, true) : 0};
    }
    for (const xsave::Component& each : xsave::kComponents) {
        if (subleaf == static_cast<u32>(std::countr_zero(each.bit)) && (supported & each.bit) != 0) {
            return {each.bytes, each.offset};
        }
    }
    return {};
}

CpuidResult structuredLeaf(const X86Cpu& cpu) {
    constexpr u32 kOsPke = 1 << 4;
    const FeatureSet& features = cpu.model().features;
    return {0, features.word(StructuredEbx),
            features.word(StructuredEcx) | ((cpu.state().cr4 & cr4::kPke) != 0 ? kOsPke : 0),
            features.word(StructuredEdx)};
}

// Leaf 2. A CPU from before leaf 4 lists its TLBs, 16 KiB for each of code and data, and 512 KiB at level 2.
CpuidResult cacheDescriptors(const Model& model) {
    constexpr CpuidResult kSeeLeaf4{0xff01}, kOld{0x0302'0101, 0, 0, 0x0c04'0843};
    return lastBasicLeaf(model) >= 4 || model.hasErrata ? kSeeLeaf4 : kOld;
}

CpuidResult basicLeaf(const X86Cpu& cpu, u32 leaf, u32 subleaf) {
    // It names no C-states, so kernels idle with HLT. ECX says that a masked interrupt can end an MWAIT.
    constexpr CpuidResult kMonitorLeaf{kLineBytes, kLineBytes, 3};
    const Model& model = cpu.model();
    const FeatureSet& features = model.features;
    const bool isIntel = model.vendor == Vendor::Intel;
    switch (leaf) {
        case 0: return vendorLeaf(model, lastBasicLeaf(model));
        case 1: return featureLeaf(cpu);
        case 2: return isIntel ? cacheDescriptors(model) : CpuidResult{};
        case 4: return isIntel ? cacheLeaf(model.topology, subleaf) : CpuidResult{};
        case 5: return model.has(Feature::Monitor) ? kMonitorLeaf : CpuidResult{};
        case 6: return {features.word(PowerEax)};
        case 7: return subleaf == 0 ? structuredLeaf(cpu) : CpuidResult{};
        case 11: return topologyLeaf(cpu, subleaf);
        case 13: return model.has(Feature::Xsave) ? xsaveLeaf(cpu, subleaf) : CpuidResult{};
        default: return {};
    }
}

// AMD repeats most of leaf 1 here. Intel shows SYSCALL only where it works, in 64-bit mode.
CpuidResult extendedFeatureLeaf(const X86Cpu& cpu) {
    constexpr u32 kRepeatedByAmd = 0x0183'f3ff;
    const Model& model = cpu.model();
    FeatureSet features = model.features;
    if (model.vendor == Vendor::Amd) {
        const u32 hasSeveralCores = socketBits(model.topology) != 0 ? 1 << 1 : 0;  // CmpLegacy
        return {model.signature, 0, features.word(ExtendedEcx) | hasSeveralCores,
                features.word(ExtendedEdx) | (featureLeaf(cpu).edx & kRepeatedByAmd)};
    }
    features.set(Feature::Syscall, model.has(Feature::Syscall) && cpu.state().is64Bit());
    features.set(Feature::MmxExtensions, false);
    return {0, 0, features.word(ExtendedEcx), features.word(ExtendedEdx)};
}

// AMD's threads count as cores here, since no model has the leaves that would tell them apart.
CpuidResult sizesLeaf(const Model& model) {
    const u32 linearBits = model.has(Feature::LongMode) ? model.linearAddressBits() : 32;
    const u32 cores = socketBits(model.topology) << 12 | (model.topology.cpusPerSocket() - 1);
    return {model.physicalAddressBits() | linearBits << 8, 0, model.vendor == Vendor::Amd ? cores : 0};
}

CpuidResult extendedLeaf(const X86Cpu& cpu, u32 number) {
    // 64 KiB for each of code and data, 512 KiB at level 2 and 16 MiB at level 3, and their TLBs.
    constexpr CpuidResult kAmdLevel1{0x01ff'01ff, 0x01ff'01ff, 0x4002'0140, 0x4002'0140};
    constexpr CpuidResult kAmdLevels2And3{0, 0x4200'4200, 0x0200'8140, 0x0080'8140};
    constexpr u32 kSvmRevision = 1, kAsidCount = 0x8000;
    constexpr CpuidResult kIntelLevel2{0, 0, kIntelCaches[2].kibibytes << 16 | 0x8000 | kLineBytes};
    const Model& model = cpu.model();
    const bool isAmd = model.vendor == Vendor::Amd;
    switch (number) {
        case 0:
            return isAmd ? vendorLeaf(model, lastExtendedLeaf(model)) : CpuidResult{lastExtendedLeaf(model)};
        case 1: return extendedFeatureLeaf(cpu);
        case 5: return isAmd ? kAmdLevel1 : CpuidResult{};
        case 6: return isAmd ? kAmdLevels2And3 : kIntelLevel2;
        case 7: return {.edx = model.features.word(TimerEdx)};
        case 8: return sizesLeaf(model);
        case 9: return {};
        case 0xa: return {kSvmRevision, kAsidCount, 0, model.features.word(SvmEdx)};
        default: {
            const unsigned start = (number - 2) * sizeof(CpuidResult);
            return {textWord(model.brand, start), textWord(model.brand, start + 4),
                    textWord(model.brand, start + 8), textWord(model.brand, start + 12)};
        }
    }
}

}  // namespace

CpuidResult cpuid(const X86Cpu& cpu, u32 leaf, u32 subleaf) {
    const Model& model = cpu.model();
    if (leaf >= kExtendedLeaf && leaf <= lastExtendedLeaf(model) && model.hasExtendedLeaves) {
        return extendedLeaf(cpu, leaf - kExtendedLeaf);
    }
    if (leaf == kHypervisorLeaf && model.has(Feature::Hypervisor)) {
        constexpr std::string_view kName = "Glassbox";
        return {kHypervisorLeaf, textWord(kName, 0), textWord(kName, 4)};
    }
    // Past the last leaf, Intel repeats it and AMD gives zeros.
    const u32 last = lastBasicLeaf(model);
    return leaf <= last || model.vendor == Vendor::Intel ? basicLeaf(cpu, std::min(leaf, last), subleaf)
                                                         : CpuidResult{};
}

}  // namespace glassbox::x86
