#include "emu/memory/frame_claims.h"

#include <utility>

namespace glassbox::emu {

namespace {
constexpr std::size_t kLeastNodes = 1 << 21, kNodesForEachFrame = 4;
}  // namespace

FrameClaims::FrameClaims(Tlb& tlb, Ram& ram, ApartPolicy& policy)
    : tlb_(tlb),
      ram_(ram),
      policy_(policy),
      heads_(frameAt(ram.size()) * sizeof(Heads)),
      mostNodes_(kLeastNodes + kNodesForEachFrame * frameAt(ram.size())) {
    tlb.onRecall([this](unsigned table) { recall(table); });
}

void FrameClaims::restart(bool isActive) {
    if (std::exchange(isActive_, isActive)) {
        heads_.clear();
        nodes_.resize(1);
        spareNodes_ = 0;
    }
    entriesSinceLoan_ = 0;
}

void FrameClaims::noteEntry(Tlb::Place place, PageFrame frame) {
    Heads& heads = heads_.as<Heads>()[frame];
    u32& head = tlb_.ownerOf(place.table) == Tlb::kShared ? heads.shared : heads.own;
    const Node node{place, head};
    ++entriesSinceLoan_;
    if (spareNodes_ == 0) {
        head = nodes_.size();
        nodes_.push_back(node);
    } else {
        head = std::exchange(spareNodes_, nodes_[spareNodes_].next);
        nodes_[head] = node;
    }
}

void FrameClaims::forEachOther(Tlb::Owner owner, PageFrame frame, auto judge) {
    const auto goThrough = [&](u32* link, bool areShared) {
        while (const u32 index = *link) {
            Node& node = nodes_[index];
            const Tlb::Owner holder = tlb_.ownerOf(node.place.table);
            if ((holder == Tlb::kShared) == areShared && tlb_.leadsTo(node.place, frame) &&
                (holder == owner || judge(node.place) == Verdict::Keep)) {
                link = &node.next;
            } else {
                *link = std::exchange(node.next, std::exchange(spareNodes_, index));
            }
        }
    };
    Heads& heads = heads_.as<Heads>()[frame];
    goThrough(&heads.own, false);
    if (owner != Tlb::kShared) {
        goThrough(&heads.shared, true);
    }
}

bool FrameClaims::isHeldByOthers(Tlb::SpaceId table, PageFrame frame) {
    bool isHeld = false;
    forEachOther(tlb_.ownerOf(table.index), frame, [&](Tlb::Place) {
        isHeld = true;
        return Verdict::Keep;
    });
    return isHeld;
}

void FrameClaims::claim(Tlb::SpaceId table, PageFrame frame, bool forWrite) {
    const Tlb::Owner owner = tlb_.ownerOf(table.index);
    if (forWrite) {
        forEachOther(owner, frame, [&](Tlb::Place place) {
            policy_.chargeForFrame(place.table);
            tlb_.drop(place);
            return Verdict::Remove;
        });
        return;
    }
    bool isWrittenByOther = false;
    tlb_.forEachWriter(frame, [&](unsigned writer) {
        if (tlb_.ownerOf(writer) != owner) {
            policy_.chargeForFrame(writer);
            isWrittenByOther = true;
        }
    });
    if (isWrittenByOther) {
        tlb_.revokeWrites(frame);
    }
}

void FrameClaims::lend(Tlb::SpaceId table) {
    entriesSinceLoan_ = 0;
    tlb_.setLent(table, true);
    ram_.setContended(++loans_ != 0);
}

void FrameClaims::takeBack(Tlb::SpaceId table) {
    tlb_.setLent(table, false);
    ram_.setContended(--loans_ != 0);
}

void FrameClaims::recall(unsigned table) {
    policy_.chargeForRecall(table);
    usher_->recall(tlb_.ownerOf(table));
}

void FrameClaims::recallHolders(PageFrame frame, bool forWrite) {
    const auto recallIfLent = [this](unsigned table) {
        if (tlb_.isLent(table)) {
            recall(table);
        }
    };
    if (forWrite) {
        forEachOther(Tlb::kShared, frame, [&](Tlb::Place place) {
            recallIfLent(place.table);
            return Verdict::Keep;
        });
    } else {
        tlb_.forEachWriter(frame, recallIfLent);
    }
}

}  // namespace glassbox::emu
