#include "ir/host_memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace glassbox::ir {

HostMemory::HostMemory(std::size_t bytes, Pages pages) : size_(bytes) {
    const std::size_t alignment = pages == Pages::Huge ? kHugePageSize : 1;
    const std::size_t whole = (bytes + alignment - 1) / alignment * alignment;
    mappedBytes_ = whole + alignment;
    mapping_ = mmap(nullptr, mappedBytes_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot reserve host memory");
    }
    data_ = static_cast<u8*>(mapping_) + (0 - reinterpret_cast<std::uintptr_t>(mapping_)) % alignment;
    madvise(data_, whole, pages == Pages::Huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);  // Only a hint.
}

HostMemory::~HostMemory() { munmap(mapping_, mappedBytes_); }

void HostMemory::clear() { madvise(mapping_, mappedBytes_, MADV_DONTNEED); }

}  // namespace glassbox::ir
