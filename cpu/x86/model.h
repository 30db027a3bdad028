#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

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
};

class FeatureSet {
public:
    constexpr FeatureSet(std::initializer_list<Feature> features = {}) {
        for (const Feature feature : features) {
            set(feature, true);
        }
    }

    constexpr bool has(Feature feature) const { return (bits_ & maskOf(feature)) != 0; }
    constexpr void set(Feature feature, bool present) {
        bits_ = present ? bits_ | maskOf(feature) : bits_ & ~maskOf(feature);
    }
    constexpr FeatureSet operator|(FeatureSet other) const {
        other.bits_ |= bits_;
        return other;
    }
    u32 word(FeatureWord which) const;

private:
    static constexpr u128 maskOf(Feature feature) { return u128{1} << static_cast<unsigned>(feature); }

    u128 bits_ = 0;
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

    bool has(Feature feature) const { return features.has(feature); }
    unsigned physicalAddressBits() const;
};

std::span<const Model> models();
// Null if no model has that name. `host` is `max`.
const Model* findModel(std::string_view name);
// Reads QEMU's form: a model's name, then any of ",+feature", ",-feature" and ",feature=on|off". Throws
// emu::InputError.
Model parseModel(std::string_view text);

}  // namespace glassbox::x86
