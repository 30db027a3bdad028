#pragma once

#include <new>

#include "ir/host_memory.h"

namespace glassbox::ir::jit {

// Thrown when the code memory or one of its tables has no more room.
struct Full {};

inline constexpr std::size_t kCacheLineBytes = 64;

// Rows that describe generated code. They never move, so one thread can read them while another adds more.
template <typename Row>
class SideTable {
public:
    explicit SideTable(std::size_t bytes) : memory_(bytes) {}

    Row& operator[](std::size_t index) const { return memory_.as<Row>()[index]; }
    Row* begin() const { return memory_.as<Row>(); }

    // For the thread that adds.
    Row* end() const { return begin() + size_; }
    std::size_t size() const { return size_; }
    std::size_t bytes() const { return size_ * kRowBytes; }
    Row& add(const Row& row) {
        if (bytes() + kRowBytes > memory_.size()) {
            throw Full{};
        }
        return *new (begin() + size_++) Row{row};
    }
    void clear() { size_ = 0; }

private:
    static constexpr std::size_t kRowBytes =
        sizeof(Row);  // NOLINT(bugprone-sizeof-expression): it may be a pointer.

    HostMemory memory_;
    alignas(kCacheLineBytes) std::size_t size_ = 0;
};

}  // namespace glassbox::ir::jit
