#pragma once

#include <functional>

#include "emu/code/block_lifter.h"

namespace glassbox::emu {

// Returns how many instructions it has.
unsigned liftRegion(const Cpu& cpu, const CodePage& page, const RegionPlan& plan, ir::Region& region);

// Chooses the basic blocks of a page that belong together, by their profile.
class RegionFormer {
public:
    // Gives the block at an offset, or null to keep it out of regions.
    using BlockSource = std::function<BasicBlock*(u16)>;

    // With `profiled`, only edges that have been taken are followed.
    explicit RegionFormer(bool profiled) : profiled_(profiled) {}

    RegionPlan plan(const CodePage& page, BasicBlock& entry, const BlockSource& source);
    // For hot code: it takes in the compiled regions that the first plan had to exit to.
    RegionPlan planAgain(const CodePage& page, BasicBlock& entry);

private:
    static constexpr unsigned kNone = ~0U;

    struct Node {
        BasicBlock* block;
        u16 limit = 0;  // Where its run stops: the block's end, or the start of another inside it.
        u32 timesJumped = 0;
        u32 timesWentOn = 0;
        unsigned jump = kNone;
        unsigned next = kNone;
        bool isVisited = false;
    };

    // The source is also told how often the edge to the block was taken.
    template <typename Source>
    void discover(BasicBlock& entry, Source source);
    RegionPlan arrange();
    void connect();
    void order(unsigned node);
    unsigned nodeAt(std::optional<u16> offset) const;

    bool profiled_;
    std::vector<Node> nodes_;
    std::vector<unsigned> postorder_;
};

}  // namespace glassbox::emu
