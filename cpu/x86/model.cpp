// The table of models. model_properties.cpp reads what follows a name in -cpu.

#include "cpu/x86/model.h"

#include <algorithm>
#include <array>

namespace glassbox::x86 {
namespace {

using enum Feature;
using enum Vendor;
using Set = FeatureSet;

constexpr Set k486{Fpu, Vme, Pse, Hypervisor};
constexpr Set kPentium = k486 | Set{DebugExtensions, Tsc, Msr, Mce, Cx8, Apic, Mmx};
constexpr Set kPentium2 = kPentium | Set{Pae, Sysenter, Mtrr, Pge, Mca, Cmov, Pat, Pse36, Fxsr};
constexpr Set kPentium3 = kPentium2 | Set{Sse};
constexpr Set kAthlon = kPentium3 | Set{Sse2, MmxExtensions};
constexpr Set kKvm32 = kPentium3 | Set{Sse2, Sse3, Clflush};
constexpr Set kQemu32 = kKvm32.without({Vme, Mtrr, Mca, Pse36, Clflush});
constexpr Set kCoreDuo = kKvm32.without({Pse36}) | Set{Monitor, Nx, SelfSnoop};
constexpr Set kN270 = kCoreDuo | Set{LahfInLongMode, Movbe, Ssse3};

constexpr Set kOpteron1 = kKvm32 | Set{Syscall, Nx, LongMode};
constexpr Set kKvm64 = kOpteron1 | Set{Cx16};
constexpr Set kOpteron2 = kKvm64 | Set{LahfInLongMode, Svm};
constexpr Set kQemu64 = kOpteron2.without({Vme});
constexpr Set kOpteron3 = kOpteron2 | Set{Lzcnt, Monitor, Popcnt, Rdtscp, Sse4a};
constexpr Set kPhenom = kOpteron3 | Set{MmxExtensions, NestedPaging, GigabytePages};
constexpr Set kOpteron4 =
    kOpteron3.without({Monitor}) |
    Set{Prefetchw, Aes, Avx, NestedPaging, NextRip, Pclmulqdq, GigabytePages, Ssse3, Sse41, Sse42, Xsave};
constexpr Set kOpteron5 = kOpteron4 | Set{F16c, Fma};

constexpr Set kConroe = kOpteron1 | Set{LahfInLongMode, Ssse3};
constexpr Set kCore2Duo = kConroe | Set{Cx16, Monitor, SelfSnoop};
constexpr Set kPenryn = kConroe | Set{Cx16, Sse41};
constexpr Set kNehalem = kPenryn | Set{Popcnt, Sse42};
constexpr Set kWestmere = kNehalem | Set{Aes, Arat, Pclmulqdq};
constexpr Set kSandyBridge = kWestmere | Set{Avx, Rdtscp, TscDeadline, X2Apic, Xsave, Xsaveopt};
constexpr Set kIvyBridge = kSandyBridge | Set{Erms, F16c, FsGsBase, Rdrand, Smep};
constexpr Set kHaswell = kIvyBridge | Set{Lzcnt, Avx2, Bmi1, Bmi2, Fma, Invpcid, Movbe, Pcid};
constexpr Set kBroadwell = kHaswell | Set{Prefetchw, Adx, Rdseed, Smap};
constexpr Set kSkylake = kBroadwell | Set{Xgetbv1, Xsavec};
constexpr Set kSkylakeXeon = kSkylake | Set{Clflushopt, Clwb, GigabytePages, Pku};
constexpr Set kCooperlake = kSkylakeXeon | Set{ArchCapabilities};
constexpr Set kIcelake = kSkylakeXeon | Set{La57, Umip, Vaes, Vpclmulqdq};
constexpr Set kSapphire = kIcelake | Set{ArchCapabilities, Rdpid, Sha, Xsaves};
constexpr Set kSierra = kSapphire.without({La57});
constexpr Set kKnights = kBroadwell.without({Invpcid, Pcid, Smap}) | Set{GigabytePages, SelfSnoop};
constexpr Set kDenverton = kSkylake.without({Avx, Avx2, F16c, Fma, Lzcnt, Bmi1, Bmi2, Invpcid, Pcid, Adx}) |
                           Set{ArchCapabilities, Clflushopt, Monitor, GigabytePages, Sha};
constexpr Set kSnowridge = kDenverton | Set{Clwb, Umip};

constexpr Set kEpyc =
    kSkylake.without({Erms, Invpcid, Pcid, TscDeadline, X2Apic}) |
    Set{Clflushopt, MmxExtensions, Monitor, Svm, NestedPaging, NextRip, GigabytePages, Sha, Sse4a};
constexpr Set kRome = kEpyc | Set{Clwb, Rdpid, Umip, Xsaves};
constexpr Set kMilan = kRome | Set{Erms, Invpcid, Pcid, Pku, LateAddressCheck};
constexpr Set kGenoa = kMilan | Set{La57, Vaes, Vpclmulqdq};

constexpr Set featuresFrom(Feature first) {
    Set found;
    for (const FeatureInfo& each : kFeatures) {
        found.set(each.feature, each.feature >= first);
    }
    return found;
}

#define EPYC_LACKS "cr8legacy fxsr-opt misalignsse osvw topoext"
#define ROME_LACKS EPYC_LACKS " clzero perfctr-core wbnoinvd xsaveerptr"
#define AVX512 "avx512f avx512bw avx512cd avx512dq avx512vl"
#define ICELAKE_ADDS AVX512 " avx512vnni avx512vbmi avx512vbmi2 avx512bitalg avx512-vpopcntdq gfni"
#define SAPPHIRE_LACKS      \
    "hle rtm " ICELAKE_ADDS \
    " avx512ifma avx512-bf16 avx512-fp16 avx-vnni amx-tile amx-int8 amx-bf16 fsrm serialize wbnoinvd"

// clang-format off
constexpr std::array kModels{
    //    name                  brand                                        vendor  family, model, stepping  last leaf
    Model{"486",                "",                                             Intel, signatureOf(4, 8, 0),    0x1, k486, "", false},
    Model{"pentium",            "",                                             Intel, signatureOf(5, 4, 3),    0x1, kPentium, "", false},
    Model{"pentium2",           "",                                             Intel, signatureOf(6, 5, 2),    0x2, kPentium2, "", false},
    Model{"pentium3",           "",                                             Intel, signatureOf(6, 7, 3),    0x2, kPentium3, "", false},
    Model{"athlon",             "Glassbox Virtual CPU (athlon)",                Amd,   signatureOf(6, 2, 3),    0x1, kAthlon, "3dnow 3dnowext"},
    Model{"qemu32",             "Glassbox Virtual CPU (qemu32)",                Intel, signatureOf(6, 6, 3),    0x4, kQemu32},
    Model{"kvm32",              "Common 32-bit KVM processor",                  Intel, signatureOf(15, 6, 1),   0x5, kKvm32},
    Model{"coreduo",            "Genuine Intel(R) CPU T2600",                   Intel, signatureOf(6, 14, 8),   0xa, kCoreDuo, "acpi"},
    Model{"n270",               "Intel(R) Atom(TM) CPU N270",                   Intel, signatureOf(6, 28, 2),   0xa, kN270, "acpi"},
    Model{"qemu64",             "Glassbox Virtual CPU (qemu64)",                Amd,   signatureOf(15, 107, 1), 0xd, kQemu64},
    Model{"kvm64",              "Common KVM processor",                         Intel, signatureOf(15, 6, 1),   0xd, kKvm64},
    Model{"Conroe",             "Intel Celeron_4x0 (Conroe/Merom Class Core 2)", Intel, signatureOf(6, 15, 3),  0xa, kConroe},
    Model{"core2duo",           "Intel(R) Core(TM)2 Duo CPU T7700",             Intel, signatureOf(6, 15, 11),  0xa, kCore2Duo, "acpi"},
    Model{"Penryn",             "Intel Core 2 Duo P9xxx (Penryn Class Core 2)", Intel, signatureOf(6, 23, 3),   0xa, kPenryn},
    Model{"Nehalem",            "Intel Core i7 9xx (Nehalem Class Core i7)",    Intel, signatureOf(6, 26, 3),   0xb, kNehalem},
    Model{"Westmere",           "Westmere E56xx/L56xx/X56xx (Nehalem-C)",       Intel, signatureOf(6, 44, 1),   0xb, kWestmere},
    Model{"SandyBridge",        "Intel Xeon E312xx (Sandy Bridge)",             Intel, signatureOf(6, 42, 1),   0xd, kSandyBridge},
    Model{"IvyBridge",          "Intel Xeon E3-12xx v2 (Ivy Bridge)",           Intel, signatureOf(6, 58, 9),   0xd, kIvyBridge},
    Model{"Haswell",            "Intel Core Processor (Haswell)",               Intel, signatureOf(6, 60, 4),   0xd, kHaswell, "hle rtm"},
    Model{"Broadwell",          "Intel Core Processor (Broadwell)",             Intel, signatureOf(6, 61, 2),   0xd, kBroadwell, "hle rtm"},
    Model{"Skylake-Client",     "Intel Core Processor (Skylake)",               Intel, signatureOf(6, 94, 3),   0xd, kSkylake, "hle rtm"},
    Model{"Skylake-Server",     "Intel Xeon Processor (Skylake)",               Intel, signatureOf(6, 85, 4),   0xd, kSkylakeXeon, "hle rtm " AVX512},
    Model{"Cascadelake-Server", "Intel Xeon Processor (Cascadelake)",           Intel, signatureOf(6, 85, 6),   0xd, kSkylakeXeon, "hle rtm " AVX512 " avx512vnni"},
    Model{"Cooperlake",         "Intel Xeon Processor (Cooperlake)",            Intel, signatureOf(6, 85, 10),  0xd, kCooperlake, "hle rtm " AVX512 " avx512vnni avx512-bf16"},
    Model{"Icelake-Server",     "Intel Xeon Processor (Icelake)",               Intel, signatureOf(6, 134, 0),  0xd, kIcelake, "hle rtm " ICELAKE_ADDS " wbnoinvd"},
    Model{"SapphireRapids",     "Intel Xeon Processor (SapphireRapids)",        Intel, signatureOf(6, 143, 4),  0xd, kSapphire, SAPPHIRE_LACKS},
    Model{"GraniteRapids",      "Intel Xeon Processor (GraniteRapids)",         Intel, signatureOf(6, 173, 0),  0xd, kSapphire, SAPPHIRE_LACKS " amx-fp16 prefetchiti"},
    Model{"SierraForest",       "Intel Xeon Processor (SierraForest)",          Intel, signatureOf(6, 175, 0),  0xd, kSierra, "avx-ifma avx-ne-convert avx-vnni avx-vnni-int8 cmpccxadd fsrm gfni serialize wbnoinvd"},
    Model{"KnightsMill",        "Intel Xeon Phi Processor (Knights Mill)",      Intel, signatureOf(6, 133, 0),  0xd, kKnights, "avx512f avx512cd avx512er avx512pf avx512-4fmaps avx512-4vnniw avx512-vpopcntdq"},
    Model{"Denverton",          "Intel Atom Processor (Denverton)",             Intel, signatureOf(6, 95, 1),   0xd, kDenverton, "mpx"},
    Model{"Snowridge",          "Intel Atom Processor (SnowRidge)",             Intel, signatureOf(6, 134, 1),  0xd, kSnowridge, "cldemote gfni movdir64b movdiri mpx"},
    Model{"Opteron_G1",         "AMD Opteron 240 (Gen 1 Class Opteron)",        Amd,   signatureOf(15, 6, 1),   0x1, kOpteron1},
    Model{"Opteron_G2",         "AMD Opteron 22xx (Gen 2 Class Opteron)",       Amd,   signatureOf(15, 6, 1),   0x1, kOpteron2},
    Model{"Opteron_G3",         "AMD Opteron 23xx (Gen 3 Class Opteron)",       Amd,   signatureOf(16, 2, 3),   0x5, kOpteron3, "misalignsse"},
    Model{"phenom",             "AMD Phenom(tm) 9550 Quad-Core Processor",      Amd,   signatureOf(16, 2, 3),   0x5, kPhenom, "3dnow 3dnowext fxsr-opt"},
    Model{"Opteron_G4",         "AMD Opteron 62xx class CPU",                   Amd,   signatureOf(21, 1, 2),   0xd, kOpteron4, "fma4 misalignsse xop"},
    Model{"Opteron_G5",         "AMD Opteron 63xx class CPU",                   Amd,   signatureOf(21, 2, 0),   0xd, kOpteron5, "fma4 misalignsse tbm xop"},
    Model{"EPYC",               "AMD EPYC Processor",                           Amd,   signatureOf(23, 1, 2),   0xd, kEpyc, EPYC_LACKS},
    Model{"EPYC-Rome",          "AMD EPYC-Rome Processor",                      Amd,   signatureOf(23, 49, 0),  0xd, kRome, ROME_LACKS},
    Model{"EPYC-Milan",         "AMD EPYC-Milan Processor",                     Amd,   signatureOf(25, 1, 1),   0xd, kMilan, ROME_LACKS " fsrm"},
    Model{"EPYC-Genoa",         "AMD EPYC-Genoa Processor",                     Amd,   signatureOf(25, 17, 0),  0xd, kGenoa, ROME_LACKS " fsrm " ICELAKE_ADDS " avx512ifma avx512-bf16 vnmi"},
    Model{"max",                "Glassbox Virtual CPU (max)",                   Intel, signatureOf(6, 61, 2),   0xd, featuresFrom(Feature{})},
};
// clang-format on
#undef EPYC_LACKS
#undef ROME_LACKS
#undef AVX512
#undef ICELAKE_ADDS
#undef SAPPHIRE_LACKS

// A version of a model has the changes of all the earlier ones. Most change nothing that we have, and a
// model with no row has only the first.
struct Version {
    std::string_view model;
    unsigned number;
    std::string_view suffix;  // Another name for it is the model's with this.
    Set adds = {}, removes = {};
};

// clang-format off
constexpr std::array kVersions{
    Version{"Nehalem",            2, "-IBRS"},
    Version{"Westmere",           2, "-IBRS"},
    Version{"SandyBridge",        2, "-IBRS"},
    Version{"IvyBridge",          2, "-IBRS"},
    Version{"Haswell",            2, "-noTSX"},
    Version{"Haswell",            3, "-IBRS"},
    Version{"Haswell",            4, "-noTSX-IBRS"},
    Version{"Broadwell",          2, "-noTSX"},
    Version{"Broadwell",          3, "-IBRS"},
    Version{"Broadwell",          4, "-noTSX-IBRS"},
    Version{"Skylake-Client",     2, "-IBRS"},
    Version{"Skylake-Client",     3, "-noTSX-IBRS"},
    Version{"Skylake-Client",     4, "", {Xsaves}},
    Version{"Skylake-Server",     2, "-IBRS"},
    Version{"Skylake-Server",     3, "-noTSX-IBRS"},
    Version{"Skylake-Server",     5, "", {Xsaves}},
    Version{"Cascadelake-Server", 2, "", {ArchCapabilities}},
    Version{"Cascadelake-Server", 3, "-noTSX"},
    Version{"Cascadelake-Server", 5, "", {Xsaves}},
    Version{"Cooperlake",         2, "", {Xsaves}},
    Version{"Icelake-Server",     2, "-noTSX"},
    Version{"Icelake-Server",     3, "", {ArchCapabilities}},
    Version{"Icelake-Server",     4, "", {Rdpid, Sha}},
    Version{"Icelake-Server",     5, "", {Xsaves}},
    Version{"Icelake-Server",     7, ""},
    Version{"SapphireRapids",     3, ""},
    Version{"GraniteRapids",      2, ""},
    Version{"SierraForest",       2, ""},
    Version{"Denverton",          2, "", {}, {Monitor}},
    Version{"Denverton",          3, "", {Xsaves}},
    Version{"Snowridge",          3, "", {Xsaves}},
    Version{"Snowridge",          4, ""},
    Version{"EPYC",               2, "-IBPB"},
    Version{"EPYC",               3, "", {Xsaves}},
    Version{"EPYC",               4, ""},
    Version{"EPYC-Rome",          4, "", {}, {Xsaves}},
    Version{"EPYC-Milan",         2, "", {Vaes, Vpclmulqdq}},
};
// clang-format on

void addVariants(std::vector<ModelVariant>& variants, Model model) {
    constexpr std::string_view kTsx = "hle rtm";
    const std::string name{model.name};
    unsigned number = 1;
    const auto addUpTo = [&](unsigned last) {
        for (; number <= last; ++number) {
            variants.push_back({name + "-v" + std::to_string(number), model});
        }
    };
    addUpTo(1);
    for (const Version& version : kVersions) {
        if (version.model != name) {
            continue;
        }
        addUpTo(version.number - 1);
        model.features = model.features.without(version.removes) | version.adds;
        if (version.suffix.starts_with("-noTSX") && model.lacks.starts_with(kTsx)) {
            model.lacks.remove_prefix(kTsx.size());
        }
        addUpTo(version.number);
        if (!version.suffix.empty()) {
            variants.push_back({name + std::string{version.suffix}, model});
        }
    }
}

}  // namespace

unsigned Model::physicalAddressBits() const {
    if (has(LongMode)) {
        return chosenAddressBits != 0 ? chosenAddressBits : 40;
    }
    return has(Pae) || has(Pse36) ? 36 : 32;
}

Model Model::asInRevision2() const {
    Model old = *this;
    old.features = features.without(featuresFrom(Vme));
    old.hasErrata = true;
    return old;
}

std::span<const Model> models() { return kModels; }

std::span<const ModelVariant> modelVariants() {
    static const std::vector<ModelVariant> kVariants = [] {
        std::vector<ModelVariant> variants{{"host", kModels.back()}};
        for (const Model& model : std::span{kModels}.first(kModels.size() - 1)) {
            addVariants(variants, model);
        }
        return variants;
    }();
    return kVariants;
}

const Model* findModel(std::string_view name) {
    if (const auto* found = std::ranges::find(kModels, name, &Model::name); found != kModels.end()) {
        return found;
    }
    const std::span variants = modelVariants();
    const auto found = std::ranges::find(variants, name, &ModelVariant::name);
    return found == variants.end() ? nullptr : &found->model;
}

}  // namespace glassbox::x86
