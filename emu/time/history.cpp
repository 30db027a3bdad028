#include "emu/time/history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "emu/time/fields.h"

namespace glassbox::emu {

namespace {

// A step back runs again from the last checkpoint, so this bounds how long it takes.
constexpr std::chrono::milliseconds kShortestInterval{25};
constexpr u64 kFewestSteps = 100'000;
// A checkpoint makes each page that is in use cost a copy. The guest runs this long for each such page.
constexpr std::chrono::microseconds kIntervalPerPage{25};
// The gap between two checkpoints, as a part of their distance from the machine.
constexpr double kUsualSpacing = 0.25, kWidestSpacing = 4;

}  // namespace

History::History(Journal& journal, u64 budgetBytes) : journal_(journal), budget_(budgetBytes) {
    journal.listen(*this);
}

void History::begin(Machine& machine) {
    if (std::exchange(machine_, &machine) == nullptr) {
        disks_.begin();
        store_.emplace(machine.bus().ram());
        machine.bus().ram().trackWrites([this](PageFrame frame) { written_.push_back(store_->copy(frame)); });
        machine.executor().dropCaches();
    }
    addCheckpoint();
    while (base_ != 0) {
        remove(0);
    }
}

u64 History::bytes() const {
    const u64 each =
        machine_->cpus().size() * sizeof(ExceptionHistory::Log) + checkpoints_.front().state.size();
    return store_->bytes() + checkpoints_.size() * each + disks_.bytes() + journal_.keptBytes();
}

std::size_t History::indexFor(u64 step) const {
    const auto after = std::ranges::upper_bound(checkpoints_, step, {}, &Checkpoint::steps);
    return std::max<std::size_t>(after - checkpoints_.begin(), 1) - 1;
}

void History::noteNewStep() {
    if (machine_ == nullptr) {
        return;
    }
    const HostClock::duration interval =
        std::max<HostClock::duration>(kShortestInterval, kIntervalPerPage * written_.size());
    const bool isDue = machine_->steps() - checkpoints_[base_].steps >= kFewestSteps &&
                       HostClock::now() - lastTaken_ >= interval;
    if (isDue) {
        addCheckpoint();
        thinByDistance();
    }
    keepToBudget();
}

void History::noteNewFuture() {
    if (machine_ == nullptr) {
        return;
    }
    while (base_ + 1 < checkpoints_.size()) {
        remove(checkpoints_.size() - 1);
    }
    disks_.forgetFuture();
    transcript_.forgetFuture();
    landmarks_.forgetAfter(machine_->steps());
}

void History::addWaypoint() {
    if (machine_->steps() != checkpoints_[base_].steps && bytes() < budget_) {
        addCheckpoint();
        thinByDistance();
    }
}

PageStore::Set History::takeWritten() {
    std::vector<PageFrame> frames;
    for (const PageStore::Page page : written_) {
        machine_->bus().ram().markUnwritten(frames.emplace_back(page.frame));
    }
    machine_->executor().revokeWrites(frames);
    std::ranges::sort(written_, {}, &PageStore::Page::frame);
    return std::exchange(written_, {});
}

// Checkpoints that the machine has run past give way to it. What led on from them still leads on from here,
// since it holds every page that is written on the way.
void History::addCheckpoint() {
    Checkpoint added{machine_->steps(),
                     encodeFields([this](StateVisitor& v) { machine_->visitAllButRam(v); }),
                     journal_.cursor(), disks_.position(), transcript_.position()};
    for (const std::unique_ptr<Cpu>& cpu : machine_->cpus()) {
        added.exceptions.push_back(cpu->exceptions().log());
    }
    if (!checkpoints_.empty()) {
        while (base_ + 1 < checkpoints_.size() && checkpoints_[base_ + 1].steps <= added.steps) {
            remove(base_ + 1);
        }
        added.pages = std::exchange(checkpoints_[base_++].pages, takeWritten());
    }
    checkpoints_.insert(checkpoints_.begin() + base_, std::move(added));
    lastTaken_ = HostClock::now();
}

void History::returnTowards(u64 step) {
    const std::size_t index = indexFor(step);
    const u64 steps = machine_->steps();
    if (steps >= step || steps < checkpoints_[index].steps || machine_->isWithinInstruction()) {
        restore(index);
    }
}

void History::restore(std::size_t index) {
    const Checkpoint& target = checkpoints_[index];
    disks_.moveTo(target.diskWrites);
    journal_.moveTo(target.cursor);
    transcript_.moveTo(target.consoleBytes);
    machine_->executor().forgetPosition();  // With no translations left, reverting page tables costs nothing.
    PageStore::Set written = takeWritten();
    store_->putBack(written);
    while (base_ != index) {
        store_->swap(checkpoints_[base_ > index ? --base_ : base_++].pages);
    }
    decodeFields(target.state, [this](StateVisitor& v) { machine_->visitAllButRam(v); });
    for (const std::unique_ptr<Cpu>& cpu : machine_->cpus()) {
        cpu->exceptions().log() = target.exceptions[cpu->index()];
    }
    lastTaken_ = HostClock::now();
}

u64 History::endOfWrites(PageFrame frame, u64 end) const {
    std::size_t index = indexFor(end - 1) + 1;
    for (; index != 0 && index < checkpoints_.size() && !PageStore::has(checkpoints_[index - 1].pages, frame);
         --index) {
        end = checkpoints_[index - 1].steps;
    }
    return end;
}

double History::spacingWithout(std::size_t index) const {
    const double distance = std::abs(static_cast<double>(checkpoints_[index].steps) - machine_->steps());
    return index == base_ ? INFINITY
                          : (checkpoints_[index + 1].steps - checkpoints_[index - 1].steps) / distance;
}

// Any but the base.
void History::remove(std::size_t index) {
    PageStore::Set& own = checkpoints_[index].pages;
    if (index == 0) {
        store_->release(own);
        journal_.forgetBefore(checkpoints_[1].cursor);
        disks_.forgetBefore(checkpoints_[1].diskWrites);
    } else if (PageStore::Set& before = checkpoints_[index - 1].pages; index + 1 == checkpoints_.size()) {
        store_->release(before);
    } else {
        before = index < base_ ? store_->merge(before, own) : store_->merge(own, before);
    }
    checkpoints_.erase(checkpoints_.begin() + index);
    base_ -= index < base_ ? 1 : 0;
}

void History::thinByDistance() {
    for (std::size_t index = checkpoints_.size() - 1; index-- > 1;) {
        if (spacingWithout(index) < kUsualSpacing) {
            remove(index);
        }
    }
}

// The future can be had again by running, so it goes first. Then gaps widen, and only then is the oldest
// lost.
void History::keepToBudget() {
    while (bytes() > budget_) {
        if (base_ + 1 < checkpoints_.size()) {
            remove(checkpoints_.size() - 1);
        } else if (base_ != 0) {
            std::size_t leastMissed = 0;
            for (std::size_t index = 1; index < base_; ++index) {
                if (spacingWithout(index) <
                    (leastMissed == 0 ? kWidestSpacing : spacingWithout(leastMissed))) {
                    leastMissed = index;
                }
            }
            remove(leastMissed);
        } else if (checkpoints_[0].steps != machine_->steps()) {
            addCheckpoint();
        } else {
            return;
        }
    }
}

}  // namespace glassbox::emu
