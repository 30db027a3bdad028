// AArch32's tables of 32-bit descriptors.

#include "tests/differential/arm_system/tables.h"

namespace glassbox::test::arm_system {
namespace {

constexpr unsigned kSmallPage = 12, kLargePage = 16, kSection = 20, kSupersection = 24;
constexpr u64 kWriteBack = 0b000'11;

// What a leaf says, wherever its kind has the fields. By default, anybody may do anything.
struct Rights {
    u64 ap = 0b011, texCb = kWriteBack, xn = 0, pxn = 0, sharedAndNotGlobal = 0;
    u64 domain = 0;  // This one is always a client.
};

u64 encode(const Rights& r, unsigned sizeLog2) {
    const u64 cb = (r.texCb & 3) << 2, tex = r.texCb >> 2;
    const u64 ofPages = cb | (r.ap & 3) << 4 | r.ap >> 2 << 9 | r.sharedAndNotGlobal << 10;
    const u64 ofSections = 0b10 | r.pxn | cb | r.xn << 4 | (r.ap & 3) << 10 | tex << 12 | r.ap >> 2 << 15 |
                           r.sharedAndNotGlobal << 16;
    switch (sizeLog2) {
        case kSmallPage: return ofPages | 0b10 | r.xn | tex << 6;
        case kLargePage: return ofPages | 0b01 | r.xn << 15 | tex << 12;
        case kSection: return ofSections | r.domain << 5;
        default: return ofSections | 1 << 18;
    }
}

class ShortTables final : public Tables {
public:
    explicit ShortTables(Draft& draft)
        : Tables(draft), split_(d_.dice.percent(30) ? 0 : d_.dice.between(1, 7)) {
        constexpr u64 kWalkAttributes = 0x7b;
        roots_ = {newTable() + d_.dice.bits(lowMask(16) & ~lowMask(14 - split_)), newTable()};
        d_.initial["ttbcr"] = split_;
        d_.initial["ttbr0"] = roots_[0] | d_.dice.bits(kWalkAttributes);
        d_.initial["ttbr1"] = roots_[1] | d_.dice.bits(kWalkAttributes);
        for (unsigned domain = 0; domain < 16; ++domain) {
            d_.initial["dacr"] |= (domain == 0 ? 1 : d_.dice.oneOf<u64>({0, 1, 1, 1, 1, 1, 1, 3}))
                                  << 2 * domain;
        }
        for (unsigned index = 0; index < 8; ++index) {
            const bool isNormal = index == kWriteBack || d_.dice.percent(85);
            d_.initial["prrr"] |= (isNormal ? 0b10 : d_.dice.below(2)) << 2 * index;
        }
        d_.initial["prrr"] |= d_.dice.bits(0xff0f'0000);
        d_.initial["nmrr"] = d_.dice.bits(UINT32_MAX);
    }

private:
    u64 drawAddress() override { return d_.dice.bits(lowMask(d_.dice.percent(50) ? 32 : 32 - split_)); }
    bool isTranslated(u64 address) const override { return address <= UINT32_MAX; }
    bool usesTtbr1(u64 address) const override { return address >> (32 - split_) != 0; }
    // Armv7 has PD0 and PD1 only with the Security Extensions.
    u64 disablingBit(bool ofTtbr1) const override { return d_.model->isArmv8 ? 1 << (ofTtbr1 ? 5 : 4) : 0; }
    unsigned drawLeaf(u64 /*address*/, bool /*wantsPage*/) override {
        return d_.dice.oneOf({kSmallPage, kSmallPage, kLargePage, kSection, kSection, kSupersection});
    }

    // With no reserved value.
    Rights drawWildRights() {
        return {
            .ap = d_.dice.oneOf<u64>({0, 1, 2, 3, 3, 3, 5, 6, 7}),
            .texCb = d_.dice.percent(50) ? d_.dice.between(0b100'00, 0b111'11)
                                         : d_.dice.oneOf<u64>({0, 1, 2, 3, 3, 0b001'00, 0b001'11, 0b010'00}),
            .xn = d_.dice.some(1, 25),
            .pxn = d_.dice.some(1, 25),
            .sharedAndNotGlobal = d_.dice.bits(3),
            .domain = d_.dice.below(16),
        };
    }

    bool isDevice(const Rights& rights) const {
        if ((d_.sctlr() & arm::sctlr::kTre) != 0) {
            return bitField(d_.initial["prrr"], 2 * (rights.texCb & 7), 2) != 0b10;
        }
        return rights.texCb <= 1 || rights.texCb == 0b010'00;
    }

    void writeLeaf(u64 address, u64 physical, unsigned sizeLog2, Use use) override {
        constexpr u64 kNothingThere = 0x2000'0000;
        const bool isWild = use == Use::Wild;
        const Rights rights = isWild ? drawWildRights() : Rights{.ap = use == Use::Data ? 0b011U : 0b111U};
        if (isDevice(rights)) {
            d_.noteDevice(physical, sizeLog2);
        }
        const auto damaged = [&](u64 descriptor) {
            return isWild ? (descriptor & ~(3 * d_.dice.some(1, 4))) | d_.dice.some(kNothingThere, 3)
                          : descriptor;
        };
        u64 place = roots_[usesTtbr1(address)] + 4 * (address >> kSection);
        if (sizeLog2 < kSection) {
            const auto [child, isNew] = children_.try_emplace(place);
            if (isNew) {
                child->second = newTable() + d_.dice.bits(0xfc00);
                writeDescriptor(place, 4,
                                damaged(child->second | 0b01 | rights.pxn << 2 | rights.domain << 5));
            }
            place = child->second + 4 * bitField(address, kSmallPage, 8);
        }
        u64 leaf = damaged(physical | encode(rights, sizeLog2));
        if (isWild && sizeLog2 == kSupersection && d_.dice.percent(20)) {
            leaf |= d_.dice.bits(0xf0'01e0);  // Address bits 32 to 39.
        }
        const unsigned copies = sizeLog2 == kLargePage || sizeLog2 == kSupersection ? 16 : 1;
        for (unsigned copy = 0; copy < copies; ++copy) {
            writeDescriptor(place + 4 * copy, 4, leaf);
        }
    }

    unsigned split_;  // TTBCR.N
    std::array<u64, 2> roots_{};
};

}  // namespace

std::unique_ptr<Tables> drawShortTables(Draft& draft) { return std::make_unique<ShortTables>(draft); }

}  // namespace glassbox::test::arm_system
