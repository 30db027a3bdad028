#include "emu/time/landmarks.h"

#include <algorithm>

namespace glassbox::emu {

namespace {
constexpr u64 kMostStretches = 4096;
}  // namespace

void Landmarks::noteException(ExceptionRecord::Kind kind, u64 step) {
    if (step < countedSteps_) {
        return;
    }
    countedSteps_ = step + 1;
    while (step / stepsPerStretch_ >= kMostStretches) {
        std::vector<Stretch> merged((stretches_.size() + 1) / 2);
        for (std::size_t index = 0; index < stretches_.size(); ++index) {
            Stretch& into = merged[index / 2];
            std::ranges::transform(into.counts, stretches_[index].counts, into.counts.begin(), std::plus{});
            into.lastFault = std::max(into.lastFault, stretches_[index].lastFault);
        }
        stretches_ = std::move(merged);
        stepsPerStretch_ *= 2;
    }
    stretches_.resize(step / stepsPerStretch_ + 1);
    ++stretches_.back().counts.at(static_cast<unsigned>(kind));
    if (kind == ExceptionRecord::Kind::Fault) {
        stretches_.back().lastFault = step;
    }
}

void Landmarks::forgetAfter(u64 step) {
    stretches_.resize(std::min<u64>(stretches_.size(), step / stepsPerStretch_));
    countedSteps_ = std::min(countedSteps_, step);
    breakpoints.erase(breakpoints.upper_bound(step), breakpoints.end());
    bookmarks.erase(bookmarks.upper_bound(step), bookmarks.end());
}

}  // namespace glassbox::emu
