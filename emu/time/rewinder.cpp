#include "emu/time/rewinder.h"

#include "emu/base/input_error.h"
#include "emu/time/fields.h"

namespace glassbox::emu {

std::shared_ptr<BlockKeeper> Rewinder::watch(std::shared_ptr<Disk> disk) {
    return disks_.emplace_back(std::make_shared<BlockKeeper>(std::move(disk)));
}

void Rewinder::stopTracking() {
    tracksWrites_ = false;
    if (pages_) {
        pages_->stopTracking();
    }
}

PageKeeper& Rewinder::pagesOf(Machine& machine) {
    return pages_ ? *pages_ : pages_.emplace(machine, tracksWrites_);
}

Rewinder::Copy Rewinder::take(Machine& machine) {
    if (machine.isWithinInstruction()) {
        throw InputError("a snapshot cannot be taken in the middle of an instruction");
    }
    Copy copy{pagesOf(machine).take(), {}, encodeFields([&](StateVisitor& v) { machine.visitAllButRam(v); })};
    for (const std::shared_ptr<BlockKeeper>& disk : disks_) {
        copy.disks.push_back(disk->take());
        copy.owner = disk->isReadOnly() ? copy.owner : identity_;
    }
    return copy;
}

void Rewinder::putBack(Machine& machine, const Copy& copy) {
    if (copy.owner && copy.owner != identity_) {
        throw InputError("a snapshot with a disk that can be written fits only its own machine");
    }
    if (copy.ram->size() != frameAt(machine.bus().ram().size())) {
        throw InputError("the snapshot is of a machine that was made otherwise");
    }
    for (std::size_t index = 0; index < disks_.size(); ++index) {
        if (disks_[index]->isReadOnly() || index >= copy.disks.size()) {
            disks_[index]->take();  // From now on it notes what is read.
        } else {
            disks_[index]->putBack(copy.disks[index]);
        }
    }
    pagesOf(machine).putBack(copy.ram);
    decodeFields(copy.state, [&](StateVisitor& v) { machine.visitAllButRam(v); });
}

void Rewinder::forgetReads() {
    for (const std::shared_ptr<BlockKeeper>& disk : disks_) {
        disk->forgetReads();
    }
}

}  // namespace glassbox::emu
