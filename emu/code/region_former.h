#pragma once

#include <functional>

#include "emu/code/code_page.h"

namespace glassbox::emu {

// Chooses the basic blocks that belong together, by their profile.
class RegionFormer {
public:
    // Gives the block at an offset, or null to keep it out of regions.
    using BlockSource = std::function<BasicBlock*(u16)>;
    // Gives the code that is mapped at a distance from the region's page, or null. It sees to it that the
    // page has the blocks of its regions.
    using PageSource = std::function<CodePage*(i32)>;

    // With `profiled`, only edges that have been taken are followed.
    explicit RegionFormer(bool profiled) : profiled_(profiled) {}

    RegionPlan plan(const CodePage& page, BasicBlock& entry, const BlockSource& source);
    // For a tier that merges regions.
    RegionPlan planAgain(const CodePage& page, BasicBlock& entry, Tier tier, const PageSource& pages);

private:
    static constexpr unsigned kNone = RegionPlan::kOutside;

    // A function that has been taken in is a different place for each call of it.
    struct Place {
        i32 offset;  // From the region's page.
        u8 call = 0;
        bool operator==(const Place&) const = default;
    };
    struct Node {
        i32 pageDistance() const { return place.offset - block->range.begin; }

        BasicBlock* block;
        Place place;
        u8 page = 0;
        u8 callee = 0;  // The call that it ends in, if that has been taken in.
        u16 limit = 0;  // Where its run stops: the block's end, or the start of another inside it.
        u32 timesJumped = 0;
        u32 timesWentOn = 0;
        unsigned jump = kNone;
        unsigned next = kNone;
        unsigned run = kNone;
        bool isVisited = false;
    };
    struct Way {
        std::optional<Place> place;
        u32 times = 0;
    };

    void start(const CodePage& page, BasicBlock& entry);
    bool add(const Node& node, const RegionSize& limit);
    unsigned nodeAt(std::optional<Place> place) const;
    Way returnOf(const Node& node) const;
    Way jumpOf(const Node& node) const;
    Way nextOf(const Node& node) const;
    // The source is also told how often the edge to the block was taken.
    template <typename Source>
    void discover(const RegionSize& limit, Source source);

    // These are in region_reach.cpp.
    void reachOut(const PageSource& pages);
    bool follow(const Way& way, const PageSource& pages, const RegionSize& limit);
    void takeInCallee(unsigned caller, const PageSource& pages);

    // These are in region_order.cpp.
    RegionPlan arrange();
    void connect();
    void order(unsigned node);
    void placePageChecks();
    void placeBudgetChecks();

    bool profiled_;
    const CodePage* page_ = nullptr;
    RegionPlan plan_;
    RegionSize size_;
    std::vector<Node> nodes_;
    std::vector<unsigned> order_;
};

// Whether the way that was taken so often is rare beside the other.
constexpr bool isRare(u32 times, u32 otherTimes) {
    constexpr unsigned kRareOdds = 8;
    return u64{times} * kRareOdds < otherTimes;
}

}  // namespace glassbox::emu
