#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ir/integers.h"

// Plain values laid end to end, for the same build of the program to read back in place.
namespace glassbox::flat {

using Words = std::vector<u64>;

constexpr std::size_t wordsFor(std::size_t bytes) { return (bytes + sizeof(u64) - 1) / sizeof(u64); }

template <std::ranges::contiguous_range Rows>
void putRows(Words& words, const Rows& rows) {
    using Row = std::ranges::range_value_t<Rows>;
    static_assert(std::is_trivially_copyable_v<Row> && alignof(Row) <= alignof(u64));
    const std::span<const std::byte> bytes = std::as_bytes(std::span{rows});
    words.push_back(std::ranges::size(rows));
    const std::size_t start = words.size();
    words.resize(start + wordsFor(bytes.size()));
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(words.data() + start));
}

template <typename Value>
void put(Words& words, const Value& value) {
    putRows(words, std::span{&value, 1});
}

// Throws std::length_error if it is asked for more than there is.
class Reader {
public:
    explicit Reader(std::span<const u64> words) : rest_(words) {}

    template <typename Row>
    std::span<const Row> takeRows() {
        const u64 count = takeWords(1)[0];
        return {reinterpret_cast<const Row*>(takeWords(wordsFor(count * sizeof(Row))).data()), count};
    }
    template <typename Value>
    const Value& take() {
        takeWords(1);
        return *reinterpret_cast<const Value*>(takeWords(wordsFor(sizeof(Value))).data());
    }

private:
    std::span<const u64> takeWords(std::size_t count) {
        if (count > rest_.size()) {
            throw std::length_error("flat data ends too soon");
        }
        return std::exchange(rest_, rest_.subspan(count)).first(count);
    }

    std::span<const u64> rest_;
};

}  // namespace glassbox::flat
