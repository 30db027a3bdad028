#pragma once

#include "ir/control_flow.h"

namespace glassbox::ir {

// What will happen to each slot of guest state, seen from the start and the end of each block.
// Only `dead` must be exact: the rest guides choices that are right either way.
class SlotFlow {
public:
    struct Facts {
        SlotSet dead;    // Overwritten on every path before anything can see it.
        SlotSet read;    // Likely to be read before it is overwritten.
        SlotSet doomed;  // Likely to be overwritten before it has to be stored.
        SlotSet doomedAtEnd;
        // For a loop header: the slots that go round as parameters, and those of them left unstored.
        SlotSet carried;
        SlotSet carriedUnstored;
    };

    void analyse(const Region& region, const ControlFlow& flow);
    const Facts& operator[](BlockId block) const { return facts_[block]; }

private:
    struct Summary {
        SlotSet readFirst;
        SlotSet written;  // Before any helper that needs the slot stored.
        SlotSet writtenUnseen;
        SlotSet barred;           // Needed by a helper.
        bool showsState = false;  // Has an op with a state map.
    };

    void summarise(BlockId block);
    void propagate(BlockId block);
    void chooseCarried(BlockId header);

    const Region* region_ = nullptr;
    const ControlFlow* flow_ = nullptr;
    std::vector<Summary> summaries_;
    std::vector<Facts> facts_;
};

}  // namespace glassbox::ir
