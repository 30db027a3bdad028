#pragma once

#include "ir/integers.h"

namespace glassbox::ir {

// Zeroed memory that the host commits as it is touched. Throws std::system_error if there is no room.
class HostMemory {
public:
    enum class Pages : u8 { Small, Huge };
    static constexpr std::size_t kHugePageSize = 2 << 20;

    explicit HostMemory(std::size_t bytes, Pages pages = Pages::Small);
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;
    ~HostMemory();

    u8* data() const { return data_; }
    std::size_t size() const { return size_; }
    template <typename Element>
    Element* as() const {
        return reinterpret_cast<Element*>(data_);
    }

    // Zeroes it again, and hands its pages back to the host.
    void clear();

private:
    void* mapping_;
    std::size_t mappedBytes_;
    u8* data_;
    std::size_t size_;
};

}  // namespace glassbox::ir
