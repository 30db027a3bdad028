#pragma once

#include <memory>
#include <vector>

#include "emu/bus/ram.h"

namespace glassbox::emu {

// A record for each of the few frames that need one, found in constant time.
template <typename Record>
class FrameMap {
public:
    explicit FrameMap(u64 ramBytes) : places_(frameAt(ramBytes) * sizeof(u32)) {}

    Record* find(PageFrame frame) const {
        const u32 place = places_.as<u32>()[frame];
        return place == 0 ? nullptr : records_[place - 1].second.get();
    }
    Record& add(PageFrame frame) {
        records_.emplace_back(frame, std::make_unique<Record>());
        places_.as<u32>()[frame] = records_.size();
        return *records_.back().second;
    }
    void remove(PageFrame frame) {
        u32* places = places_.as<u32>();
        std::swap(records_[places[frame] - 1], records_.back());
        places[records_[places[frame] - 1].first] = places[frame];
        places[frame] = 0;
        records_.pop_back();
    }
    void clear() {
        while (!records_.empty()) {
            remove(records_.back().first);
        }
    }
    std::size_t size() const { return records_.size(); }

private:
    ir::HostMemory places_;  // For each frame, 0 or one more than its index in records_.
    std::vector<std::pair<PageFrame, std::unique_ptr<Record>>> records_;
};

}  // namespace glassbox::emu
