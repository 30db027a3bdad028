#include "cpu/x86/model.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "emu/base/input_error.h"

namespace glassbox::x86 {
namespace {

using enum Feature;

struct Alias {
    std::string_view name;
    Feature feature;
};

constexpr std::array kAliases{
    Alias{"sse3", Sse3},          Alias{"sse4-1", Sse41}, Alias{"sse4-2", Sse42},
    Alias{"pclmuldq", Pclmulqdq}, Alias{"xd", Nx},        Alias{"i64", LongMode},
};

// QEMU knows these and we lack them, so they can only be turned off.
constexpr std::array<std::string_view, 27> kAbsentFeatures{
    "3dnow",   "3dnowext", "avx512f", "clflushopt", "clwb", "fsrm",   "hle",    "ht",        "la57",
    "monitor", "mpx",      "pdcm",    "pks",        "pku",  "rdpid",  "rdseed", "rtm",       "sha-ni",
    "sse4a",   "svm",      "vaes",    "vme",        "vmx",  "xsavec", "xsaves", "spec-ctrl", "tsc-adjust",
};

constexpr FeatureSet kQemu32{
    Fpu,  DebugExtensions, Pse, Tsc, Msr, Pae, Mce, Cx8, Apic, Sysenter, Pge, Cmov, Pat, Mmx, Fxsr, Sse, Sse2,
    Sse3, Hypervisor};
constexpr FeatureSet kOpteron = kQemu32 | FeatureSet{Mtrr, Mca, Pse36, Clflush, Syscall, Nx, LongMode};
constexpr FeatureSet kQemu64 = kOpteron | FeatureSet{Cx16, LahfInLongMode};
constexpr FeatureSet kNehalem = kQemu64 | FeatureSet{Ssse3, Sse41, Sse42, Popcnt};
constexpr FeatureSet kHaswell =
    kNehalem | FeatureSet{Pclmulqdq, Fma,  Pcid,  X2Apic, Movbe,   TscDeadline, Aes,  Xsave,
                          Avx,       F16c, Arat,  Rdrand, Bmi1,    FsGsBase,    Avx2, Smep,
                          Bmi2,      Erms, Lzcnt, Rdtscp, Invpcid, Xsaveopt};
constexpr FeatureSet kEverything = [] {
    FeatureSet all;
    for (const FeatureInfo& each : kFeatures) {
        all.set(each.feature, true);
    }
    return all;
}();

// clang-format off
constexpr std::array kModels{
    //    name          brand                                        vendor         signature last leaf
    Model{"qemu32",     "Glassbox Virtual CPU (qemu32)",             Vendor::Intel, 0x00663,  0x4, kQemu32},
    Model{"qemu64",     "Glassbox Virtual CPU (qemu64)",             Vendor::Amd,   0x60fb1,  0xd, kQemu64},
    Model{"Opteron_G1", "AMD Opteron 240 (Gen 1 Class Opteron)",     Vendor::Amd,   0x00f61,  0x1, kOpteron},
    Model{"Nehalem",    "Intel Core i7 9xx (Nehalem Class Core i7)", Vendor::Intel, 0x106a3,  0xb, kNehalem},
    Model{"Haswell",    "Intel Core Processor (Haswell)",            Vendor::Intel, 0x306c4,  0xd, kHaswell},
    Model{"max",        "Glassbox Virtual CPU (max)",                Vendor::Intel, 0x306d2,  0xd, kEverything},
};
// clang-format on

void setVendor(Model& model, const std::string& name) {
    if (name != "GenuineIntel" && name != "AuthenticAMD") {
        throw emu::InputError("expected vendor=GenuineIntel or vendor=AuthenticAMD");
    }
    model.vendor = name == "GenuineIntel" ? Vendor::Intel : Vendor::Amd;
}

void applyOption(Model& model, const std::string& option) {
    if (constexpr std::string_view kVendorKey = "vendor="; option.starts_with(kVendorKey)) {
        return setVendor(model, option.substr(kVendorKey.size()));
    }
    std::string name = option;
    bool present = true;
    if (option.starts_with('+') || option.starts_with('-')) {
        name = option.substr(1);
        present = option.front() == '+';
    } else if (option.ends_with("=on") || option.ends_with("=off")) {
        name = option.substr(0, option.rfind('='));
        present = option.ends_with("=on");
    }
    std::ranges::replace(name, '_', '-');
    if (const auto* found = std::ranges::find(kFeatures, name, &FeatureInfo::name);
        found != kFeatures.end()) {
        model.features.set(found->feature, present);
    } else if (const auto* alias = std::ranges::find(kAliases, name, &Alias::name); alias != kAliases.end()) {
        model.features.set(alias->feature, present);
    } else if (std::ranges::find(kAbsentFeatures, name) == kAbsentFeatures.end()) {
        throw emu::InputError("unknown CPU feature '" + option + "'");
    } else if (present) {
        throw emu::InputError("the CPU feature '" + name + "' is not implemented");
    }
}

}  // namespace

unsigned Model::physicalAddressBits() const {
    if (has(LongMode)) {
        return 40;
    }
    return has(Pae) || has(Pse36) ? 36 : 32;
}

std::span<const Model> models() { return kModels; }

const Model* findModel(std::string_view name) {
    const auto* found = std::ranges::find(kModels, name == "host" ? "max" : name, &Model::name);
    return found == kModels.end() ? nullptr : found;
}

Model parseModel(std::string_view text) {
    std::istringstream parts{std::string{text}};
    std::string part;
    std::getline(parts, part, ',');
    const Model* base = findModel(part);
    if (base == nullptr) {
        std::string known;
        for (const Model& each : kModels) {
            known += std::string{each.name} + ", ";
        }
        throw emu::InputError("unknown x86 CPU model '" + part + "'; the models are " + known + "host");
    }
    Model model = *base;
    while (std::getline(parts, part, ',')) {
        applyOption(model, part);
    }
    return model;
}

}  // namespace glassbox::x86
