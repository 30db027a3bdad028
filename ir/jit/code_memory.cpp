#include "ir/jit/code_memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace glassbox::ir::jit {

CodeMemory::CodeMemory(std::size_t bytes)
    : writable_(bytes, HostMemory::Pages::Huge), executable_(bytes, HostMemory::Pages::Huge) {
    // perf looks in its map file only for anonymous memory. Remapping none of a shared mapping duplicates it.
    const bool mapped =
        mmap(executable_.data(), bytes, PROT_READ | PROT_EXEC,
             MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED &&
        mremap(executable_.data(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, writable_.data()) != MAP_FAILED &&
        mprotect(writable_.data(), bytes, PROT_READ | PROT_WRITE) == 0;
    if (!mapped) {
        throw std::system_error(errno, std::generic_category(), "cannot map memory for generated code");
    }
}

void CodeMemory::trimWritableView() { madvise(writable(), size(), MADV_DONTNEED); }

void CodeMemory::useHugePage(std::size_t position) {
    constexpr int kCollapse = 25;  // MADV_COLLAPSE, from Linux 6.1; Debian 12's C library lacks the name.
    madvise(executable_.data() + position / HostMemory::kHugePageSize * HostMemory::kHugePageSize,
            HostMemory::kHugePageSize, kCollapse);
}

}  // namespace glassbox::ir::jit
