// ReverseSearch: the searches for writes to memory, and for changes of a register.

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/reverse_search.h"
#include "emu/debug/spin.h"

namespace glassbox::emu {

using Cause = RunStop::Cause;

namespace {

// Looking at a register after each step is slow. Further back than this, it is looked at once in a stride.
constexpr u64 kExactSteps = 1 << 20, kStride = 1 << 12;

std::string describe(const PastWrite& write, const Storage& storage) {
    const std::string what = storage.nameAt(write.offset);
    if (!write.pc) {
        return fmt::format("A device or a loader writes to {} next.", what);
    }
    return fmt::format("This step writes {:#x} over {:#x} in {}.", write.newValue, write.oldValue, what);
}

// The search runs each stretch forwards, but takes the latest stretch first.
class WriteCollector {
public:
    void beginStretch() {
        later_.insert(later_.begin(), stretch_.begin(), stretch_.end());
        stretch_.clear();
    }
    void add(const PastWrite& write) {
        stretch_.push_back(write);
        if (later_.size() + stretch_.size() > WriteList::kMostWrites) {
            stretch_.pop_front();
            isFull_ = true;
        }
    }
    bool isFull() const { return isFull_; }
    std::vector<PastWrite> finish() {
        beginStretch();
        return {later_.begin(), later_.end()};
    }

private:
    std::deque<PastWrite> stretch_, later_;
    bool isFull_ = false;
};

}  // namespace

void ReverseSearch::setOutFor(const Storage& storage) {
    auto spotter = std::make_unique<WriteSpotter>(machine_, storage);
    setOut();
    spotter_ = std::move(spotter);
}

void ReverseSearch::searchWrites(bool onlyChanges, Quarry quarry, u64 end, const Traveller::ThenWith& then) {
    quarry.frame = spotter_->frame();
    quarry.arm = [this, onlyChanges, arm = quarry.arm] {
        arm();
        spotter_->arm(onlyChanges);
    };
    const auto search = [=, this](u64 from) { traveller_.search(quarry, from, then); };
    if (onlyChanges && end - history_.firstStep() > kExactSteps) {
        passSpin(end, search);
    } else {
        search(end);
    }
}

// Gives a step a little after the start of the spin that is under way at `end`, or else `end` itself.
void ReverseSearch::passSpin(u64 end, const std::function<void(u64 end)>& then) {
    const auto spin = std::make_shared<Spin>(machine_, *spotter_);
    const auto learn = [this, spin](bool) -> std::optional<u64> {
        if (const std::optional<PastWrite> write = spotter_->take()) {
            spin->learn(*write);
        }
        return std::nullopt;
    };
    const auto examine = [this, spin](bool) {
        return spin->goesOn() ? std::nullopt : std::optional{machine_.steps()};
    };
    const auto conclude = [=, this](std::optional<u64> before) {
        constexpr u64 kMargin = 4 * Spin::kStride;
        then(std::min(end, before.value_or(history_.firstStep()) + kMargin));
    };
    const auto findStart = [=, this](std::optional<u64>) {
        if (spin->exists()) {
            traveller_.search({.stride = Spin::kStride, .arm = [] {}, .examine = examine}, end, conclude);
        } else {
            then(end);
        }
    };
    traveller_.scan(
        {.first = end - Spin::kStepsToLearn, .arm = [this] { spotter_->arm(false); }, .examine = learn}, end,
        findStart);
}

void ReverseSearch::goToWrite(const Storage& storage, bool onlyChanges) {
    if (storage.registerIndex) {
        return goToRegisterChange(*storage.registerIndex);
    }
    const u64 origin = machine_.moment().steps;
    setOutFor(storage);
    const auto examine = [this, storage](bool) -> std::optional<u64> {
        const std::optional<PastWrite> write = spotter_->take();
        if (!write) {
            return std::nullopt;
        }
        find_ = {Cause::Found, describe(*write, storage)};
        return write->step;
    };
    searchWrites(onlyChanges, {.arm = [] {}, .examine = examine}, origin,
                 [=, this](std::optional<u64> found) { arriveAtWrite(found, origin, onlyChanges); });
}

void ReverseSearch::arriveAtWrite(std::optional<u64> step, u64 origin, bool onlyChanges) {
    if (step) {
        arriveAtFind(step);
    } else {
        arriveAt(origin, {Cause::Found,
                          onlyChanges ? "History holds no change of it." : "History holds no write to it."});
    }
}

void ReverseSearch::listWrites(const Storage& storage, bool onlyChanges, unsigned frame) {
    if (storage.registerIndex) {
        throw InputError(
            fmt::format("{} is in a register, and only writes to memory are listed", storage.name));
    }
    const u64 origin = machine_.moment().steps;
    setOutFor(storage);
    writeList_.reset();
    const auto collector = std::make_shared<WriteCollector>();
    const auto arm = [collector] { collector->beginStretch(); };
    const auto examine = [this, collector](bool) {
        if (const std::optional<PastWrite> write = spotter_->take()) {
            collector->add(*write);
        }
        return collector->isFull() ? std::optional{machine_.steps()} : std::nullopt;
    };
    const auto conclude = [=, this](std::optional<u64>) {
        writeList_ = {storage, onlyChanges, collector->finish(), collector->isFull()};
        arriveAt(origin, {.cause = Cause::Stepped, .cpu = cpu_->index()}, frame);
    };
    searchWrites(onlyChanges, {.arm = arm, .examine = examine}, history_.journal().present().steps, conclude);
}

Traveller::Quarry ReverseSearch::changeQuarry(unsigned registerIndex, u64 first, u64 stride) {
    using Sighting = std::pair<u64, ir::Bits>;
    const auto sampled = std::make_shared<Sighting>();
    const auto sample = [=, this] {
        return std::exchange(*sampled, {machine_.steps(), cpu_->readRegister(registerIndex)});
    };
    const auto examine = [=](bool) {
        const Sighting before = sample();
        return before.second != sampled->second ? std::optional{before.first} : std::nullopt;
    };
    return {.first = first, .stride = stride, .arm = sample, .examine = examine};
}

void ReverseSearch::goToRegisterChange(unsigned registerIndex) {
    const u64 origin = machine_.moment().steps, near = origin - std::min(origin, kExactSteps);
    const auto conclude = [this, origin](std::optional<u64> found) { arriveAtWrite(found, origin, false); };
    const auto refine = [=, this](std::optional<u64> found) {
        if (found) {
            traveller_.search(changeQuarry(registerIndex, *found, 1), *found + kStride, conclude);
        } else {
            conclude(found);
        }
    };
    setOut();
    find_ = {Cause::Found,
             fmt::format("This step changes {}.", machine_.cpu().registers()[registerIndex].name)};
    traveller_.search(changeQuarry(registerIndex, near, 1), origin, [=, this](std::optional<u64> found) {
        if (found) {
            conclude(found);
        } else {
            traveller_.search(changeQuarry(registerIndex, 0, kStride), near, refine);
        }
    });
}

}  // namespace glassbox::emu
