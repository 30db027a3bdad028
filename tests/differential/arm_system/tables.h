#pragma once

#include <memory>

#include "tests/differential/arm_system/case.h"

namespace glassbox::test::arm_system {

// A valid mapping for the guest, for code or for data, or one whose descriptors are random and often wrong.
enum class Use : u8 { Guest, Code, Data, Wild };

// A case's translation tables, in a format and a geometry that are drawn at random.
class Tables {
public:
    // Turns the MMU on, maps the guest, and places the code.
    static std::unique_ptr<Tables> draw(Draft& draft);
    virtual ~Tables() = default;

    // Maps the pages on both sides of a physical address, and returns its virtual address.
    u64 mapEdge(u64 physical, Use use);
    // Sometimes gives the address a tag, or a wrong upper bit.
    u64 disturb(u64 address);
    // Sometimes switches off the walks of one TTBR, if the guest and the code do not need it.
    void drawDisabledWalks();

protected:
    explicit Tables(Draft& draft) : d_(draft) {}

    u64 newTable();
    void writeDescriptor(u64 place, unsigned bytes, u64 descriptor);

    Draft& d_;
    std::map<u64, u64> children_;  // The table that the descriptor at each place is meant to lead to.

private:
    struct Range {
        u64 first, last;
    };

    virtual u64 drawAddress() = 0;
    virtual bool isTranslated(u64 address) const = 0;
    virtual bool usesTtbr1(u64 address) const = 0;
    virtual u64 disablingBit(bool ofTtbr1) const = 0;
    // The logarithm of a page's size or, if any will do, of a block's too.
    virtual unsigned drawLeaf(u64 address, bool wantsPage) = 0;
    virtual void writeLeaf(u64 address, u64 physical, unsigned sizeLog2, Use use) = 0;

    bool isFree(u64 address, unsigned sizeLog2) const;
    void map(u64 address, u64 physical, unsigned sizeLog2, Use use);
    void mapGuest();

    std::vector<Range> mapped_;
    u64 nextTable_ = kTables;
    u64 vectors_ = 0;
};

std::unique_ptr<Tables> drawLongTables(Draft& draft);
std::unique_ptr<Tables> drawShortTables(Draft& draft);

}  // namespace glassbox::test::arm_system
