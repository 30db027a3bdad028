#include "ir/passes/optimiser.h"

#include "ir/checker.h"

namespace glassbox::ir {

void Optimiser::run(Region& region, const std::function<void(std::string_view)>& observer) {
    const auto verifyAfter = [&](std::string_view stage) {
        if (verifies_) {
            verify(region, stage);
        }
        if (observer) {
            observer(stage);
        }
    };
    verifyAfter("lifting");
    if (passes_.forwardState && !region.defersState) {
        forwardState_.run(region, other_);
        std::swap(region, other_);
        verifyAfter("state forwarding");
    }
    if (passes_.foldConstants) {
        foldConstants_.run(region, other_);
        std::swap(region, other_);
        verifyAfter("constant folding");
    }
    if (passes_.removeDeadCode) {
        removeDeadCode_.run(region);
        verifyAfter("dead-code removal");
    }
}

}  // namespace glassbox::ir
