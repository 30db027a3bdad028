#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emu/processor/topology.h"
#include "ir/integers.h"

namespace glassbox::x86 {

enum class Feature : u8 {
#define FEATURE(name, ...) name,
#include "cpu/x86/features.inc"
#undef FEATURE
    Count,
};

// The CPUID results that hold feature bits.
enum class FeatureWord : u8 {
    BasicEdx,  // Leaf 1
    BasicEcx,
    PowerEax,       // Leaf 6
    StructuredEbx,  // Leaf 7
    StructuredEcx,
    StructuredEdx,
    XsaveEax,     // Leaf 13, subleaf 1
    ExtendedEdx,  // Leaf 0x80000001
    ExtendedEcx,
    TimerEdx,  // Leaf 0x80000007
    SvmEdx,    // Leaf 0x8000000a
    Count,
};

struct FeatureInfo {
    Feature feature;
    std::string_view name;
    FeatureWord word;
    unsigned bit;
};

// Indexed by Feature.
inline constexpr std::array kFeatures{
#define FEATURE(feature, name, word, bit) FeatureInfo{Feature::feature, name, FeatureWord::word, bit},
#include "cpu/x86/features.inc"
#undef FEATURE
};

class FeatureSet {
public:
    constexpr FeatureSet(std::initializer_list<Feature> features = {}) {
        for (const Feature feature : features) {
            set(feature, true);
        }
    }

    constexpr bool has(Feature feature) const {
        return bitSet(word(infoOf(feature).word), infoOf(feature).bit);
    }
    constexpr void set(Feature feature, bool present) {
        u32& bits = words_[static_cast<unsigned>(infoOf(feature).word)];
        const u32 mask = 1U << infoOf(feature).bit;
        bits = present ? bits | mask : bits & ~mask;
    }
    constexpr FeatureSet operator|(FeatureSet other) const {
        for (unsigned index = 0; index < words_.size(); ++index) {
            other.words_[index] |= words_[index];
        }
        return other;
    }
    constexpr FeatureSet without(FeatureSet other) const {
        for (unsigned index = 0; index < words_.size(); ++index) {
            other.words_[index] = words_[index] & ~other.words_[index];
        }
        return other;
    }
    constexpr u32 word(FeatureWord which) const { return words_[static_cast<unsigned>(which)]; }

private:
    static constexpr const FeatureInfo& infoOf(Feature feature) {
        return kFeatures[static_cast<unsigned>(feature)];
    }

    std::array<u32, static_cast<unsigned>(FeatureWord::Count)> words_{};
};

enum class Vendor : u8 { Intel, Amd };

// What sets one CPU apart from another.
struct Model {
    std::string_view name;
    std::string_view brand;
    Vendor vendor;
    u32 signature;  // Family, model and stepping, as CPUID gives them.
    u32 lastBasicLeaf;
    FeatureSet features;
    // What QEMU's model of this name has and we lack, with spaces between.
    std::string_view lacks;
    bool hasExtendedLeaves = true;
    unsigned chosenAddressBits = 0;  // By phys-bits=.
    // It has the mistakes that docs/reference/x86.md lists for boards of revision 2, whose recordings depend
    // on them.
    bool hasErrata = false;
    emu::Topology topology;

    bool has(Feature feature) const { return features.has(feature); }
    // Where the two vendors' manuals differ.
    bool followsAmd() const { return vendor == Vendor::Amd && !hasErrata; }
    // The same where AMD's way breaks guests that run on QEMU. Its default model is no real CPU.
    bool followsAmdStrictly() const { return followsAmd() && name != "qemu64"; }
    unsigned physicalAddressBits() const;
    // The most that it can use.
    unsigned linearAddressBits() const { return has(Feature::La57) ? 57 : 48; }
    // Whether a register that outlasts a change of paging mode may hold the address.
    bool isCanonical(u64 address) const {
        return static_cast<u64>(signExtend(address, linearAddressBits())) == address;
    }
    unsigned family() const { return bitField(signature, 8, 4) + bitField(signature, 20, 8); }
    Model asInRevision2() const;
};

// Intel SDM vol. 2, figure 3-6.
constexpr u32 signatureOf(unsigned family, unsigned model, unsigned stepping) {
    const unsigned baseFamily = family < 0xf ? family : 0xf;
    return (family - baseFamily) << 20 | model >> 4 << 16 | baseFamily << 8 | (model & 0xf) << 4 | stepping;
}

std::span<const Model> models();
// Null if no model has that name. `host` is `max`.
const Model* findModel(std::string_view name);
// QEMU's other names for the models, such as Skylake-Client-v4 and Haswell-noTSX.
struct ModelVariant {
    std::string name;
    Model model;
};
std::span<const ModelVariant> modelVariants();

// Reads QEMU's form: a model's name, then any of ",+feature", ",-feature" and ",property=value". Throws
// emu::InputError.
Model parseModel(std::string_view text);
// What that text asks for and the CPU will not have.
std::vector<std::string> droppedFeatures(std::string_view text);

}  // namespace glassbox::x86
