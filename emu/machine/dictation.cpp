#include "emu/machine/dictation.h"

namespace glassbox::emu {

bool Dictation::proceed() {
    if (turn_ && (turn_->steps != 0 || turn_->stepsApart != 0) && !cpu().isIdle()) {
        isApart_ = turn_->steps == 0;
        if (isApart_) {
            cpu().beginStepsApart();
        }
        return false;
    }
    if (turn_) {
        endTurn();
    }
    turn_ = TurnLog::takeTurn(inputs_);
    if (turn_) {
        turn_->cpu %= scheduler_.cpus().size();
        clock_.countSteps(clock_.now() < kEndOfTime ? turn_->wait : 0);
        scheduler_.dictate(turn_->cpu);
    }
    return turn_.has_value();
}

void Dictation::noteSteps(i64 steps) {
    if (turn_) {
        (isApart_ ? turn_->stepsApart : turn_->steps) -= steps;
    }
}

void Dictation::endTurn() {
    for (unsigned left = turn_->patchCount; left != 0 && inputs_.waiting(channel::kTurns) != 0; --left) {
        const RamPatch patch = TurnLog::takePatch(inputs_);
        if (patch.ramOffset < ram_.size() && patch.bytes.size() <= ram_.size() - patch.ramOffset) {
            std::ranges::copy(patch.bytes, ram_.modify(patch.ramOffset, patch.bytes.size()).begin());
        }
    }
    cpu().endStepsApart();
    scheduler_.stopDictating();
    turn_.reset();
    isApart_ = false;
}

void Dictation::clear() {
    inputs_.take(channel::kTurns, SIZE_MAX);
    if (turn_) {
        endTurn();
    }
}

void Dictation::visitState(StateVisitor& v) {
    if (v.isLoading() && turn_) {
        cpu().endStepsApart();
        scheduler_.stopDictating();
    }
    v("turn", turn_)("isApart", isApart_);
    if (turn_) {
        v.require(turn_->cpu < scheduler_.cpus().size());
        cpu().visitLead(v);
        if (v.isLoading()) {
            scheduler_.dictate(turn_->cpu);
        }
    }
}

}  // namespace glassbox::emu
