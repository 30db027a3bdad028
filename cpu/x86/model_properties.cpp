// What follows a model's name in -cpu.

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <sstream>

#include "cpu/x86/model.h"
#include "emu/base/input_error.h"

namespace glassbox::x86 {
namespace {

using enum Feature;

struct Alias {
    std::string_view name, standsFor;
};

constexpr std::array kAliases{
    Alias{"sse3", "pni"},           Alias{"sse4-1", "sse4.1"}, Alias{"sse4-2", "sse4.2"},
    Alias{"pclmuldq", "pclmulqdq"}, Alias{"xd", "nx"},         Alias{"i64", "lm"},
    Alias{"ffxsr", "fxsr-opt"},
};

// QEMU knows these and we lack them, apart from those that a model's own list names.
constexpr std::string_view kAbsentFeatures =
    "amd-no-ssb amd-psfd amd-ssbd amd-stibp arch-lbr auto-ibrs avic avx10 avx512-vp2intersect "
    "bus-lock-detect "
    "cid cmp-legacy core-capability dca decodeassists ds ds-cpl dtes64 est extapic flush-l1d fred fsrc fsrs "
    "fzrm ht ibpb ibrs ibrs-all ibs intel-pt lam lbrv lkgs lwp md-clear mds-no nodeid-msr pause-filter pbe "
    "pdcm "
    "perfctr-nb pfthreshold pmu pn pschange-mc-no rdctl-no sgx sha512 skinit skip-l1dfl-vmentry sm3 sm4 smx "
    "spec-ctrl split-lock-detect ssb-no ssbd stibp svm-lock taa-no tce tm tm2 tsc-adjust tsc-scale tsx-ctrl "
    "tsx-ldtrk v-vmsave-vmload virt-ssbd vmx waitpkg wdt wrmsrns xfd xtpr";
// These concern KVM, Hyper-V or migration, and change nothing in an emulated CPU of QEMU's either.
constexpr std::array<std::string_view, 4> kIdlePrefixes{"kvm", "hv-", "migratable", "check"};

std::vector<std::string> wordsOf(std::string_view text) {
    std::istringstream stream{std::string{text}};
    return {std::istream_iterator<std::string>{stream}, {}};
}

bool isAbsent(const std::string& name) {
    const auto isIn = [&](std::string_view list) { return std::ranges::count(wordsOf(list), name) != 0; };
    return isIn(kAbsentFeatures) || std::ranges::any_of(models(), isIn, &Model::lacks);
}

class Parser {
public:
    explicit Parser(std::string_view text) {
        std::istringstream parts{std::string{text}};
        std::string part;
        std::getline(parts, part, ',');
        const Model* base = findModel(part);
        if (base == nullptr) {
            throw emu::InputError("unknown x86 CPU model '" + part + "'; see -cpu help");
        }
        model = *base;
        dropped = wordsOf(model.lacks);
        while (std::getline(parts, part, ',')) {
            apply(part);
        }
        // Hypervisors look for SVM only on AMD's CPUs.
        model.vendor = vendor_.value_or(asksForSvm_ && model.name == "max" ? Vendor::Amd : model.vendor);
        if (isEnforced_ && !dropped.empty()) {
            throw emu::InputError(fmt::format("enforce is given, and these features are not implemented: {}",
                                              fmt::join(dropped, " ")));
        }
    }

    Model model{};
    std::vector<std::string> dropped;

private:
    void apply(const std::string& option) {
        const std::size_t equals = option.find('=');
        const bool hasSign = option.starts_with('+') || option.starts_with('-');
        std::string name = hasSign ? option.substr(1) : option.substr(0, equals);
        std::ranges::replace(name, '_', '-');
        const std::string value = equals != std::string::npos ? option.substr(equals + 1)
                                                              : (option.starts_with('-') ? "off" : "on");
        const auto isIdle = [&](std::string_view prefix) { return name.starts_with(prefix); };
        if (name == "vendor") {
            return setVendor(value);
        }
        if (std::ranges::any_of(kIdlePrefixes, isIdle) || setNumber(name, value)) {
            return;
        }
        if ((value != "on" && value != "off") || !setSwitch(name, value == "on")) {
            throw emu::InputError("unknown CPU feature '" + option + "'");
        }
    }

    void setVendor(const std::string& name) {
        if (name != "GenuineIntel" && name != "AuthenticAMD") {
            throw emu::InputError("expected vendor=GenuineIntel or vendor=AuthenticAMD");
        }
        vendor_ = name == "GenuineIntel" ? Vendor::Intel : Vendor::Amd;
    }

    bool setNumber(const std::string& name, const std::string& text) {
        const auto number = [&](u64 least, u64 most) {
            char* end = nullptr;
            const u64 value = std::strtoull(text.c_str(), &end, 0);
            if (text.empty() || *end != '\0' || value < least || value > most) {
                throw emu::InputError(fmt::format("{}= takes a number from {} to {}", name, least, most));
            }
            return static_cast<unsigned>(value);
        };
        u32& signature = model.signature;
        const unsigned variety = bitField(signature, 16, 4) << 4 | bitField(signature, 4, 4),
                       stepping = signature & 0xf;
        if (name == "family") {
            signature = signatureOf(number(0, 0xf + UINT8_MAX), variety, stepping);
        } else if (name == "model") {
            signature = signatureOf(model.family(), number(0, UINT8_MAX), stepping);
        } else if (name == "stepping") {
            signature = signatureOf(model.family(), variety, number(0, 0xf));
        } else if (name == "level") {
            model.lastBasicLeaf = number(1, UINT8_MAX);
        } else if (name == "phys-bits") {
            model.chosenAddressBits = number(36, 52);
        } else {
            return false;
        }
        return true;
    }

    bool setSwitch(std::string name, bool isOn) {
        if (const auto* alias = std::ranges::find(kAliases, name, &Alias::name); alias != kAliases.end()) {
            name = alias->standsFor;
        }
        if (const auto* found = std::ranges::find(kFeatures, name, &FeatureInfo::name);
            found != kFeatures.end()) {
            model.features.set(found->feature, isOn);
            asksForSvm_ = found->feature == Svm ? isOn : asksForSvm_;
        } else if (name == "enforce") {
            isEnforced_ = isOn;
        } else if (isAbsent(name)) {
            std::erase(dropped, name);
            if (isOn) {
                dropped.push_back(name);
            }
        } else {
            return false;
        }
        return true;
    }

    std::optional<Vendor> vendor_;
    bool asksForSvm_ = false, isEnforced_ = false;
};

}  // namespace

Model parseModel(std::string_view text) { return Parser{text}.model; }

std::vector<std::string> droppedFeatures(std::string_view text) { return Parser{text}.dropped; }

}  // namespace glassbox::x86
