#pragma once

#include <vector>

#include "cpu/arm/row.h"

namespace glassbox::arm {

// Sorts rows by the bits that best tell them apart, so that a lookup tries only a few. `kKeyOf` packs those
// bits of a word together.
template <typename Row, unsigned (*kKeyOf)(u32)>
class RowIndex {
public:
    explicit RowIndex(const std::vector<std::span<const Row>>& tables) {
        for (const std::span<const Row> table : tables) {
            rows_.insert(rows_.end(), table.begin(), table.end());
        }
        for (const Row& row : rows_) {
            const unsigned free = kKeyOf(~row.pattern.mask);
            unsigned choice = 0;
            do {  // Every subset of the free bits.
                buckets_[kKeyOf(row.pattern.bits) | choice].push_back(&row);
                choice = (choice - free) & free;
            } while (choice != 0);
        }
    }

    std::span<const Row> rows() const { return rows_; }
    // Null for a word that no row takes.
    const Row* find(u32 word) const {
        for (const Row* row : buckets_[kKeyOf(word)]) {
            if (row->pattern.matches(word)) {
                return row;
            }
        }
        return nullptr;
    }

private:
    std::vector<Row> rows_;
    std::vector<std::vector<const Row*>> buckets_{kKeyOf(~u32{0}) + 1};
};

}  // namespace glassbox::arm
