#include "ir/jit/code_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace glassbox::ir::jit {

CodeMemory::CodeMemory(std::size_t bytes)
    : writable_(bytes, HostMemory::Pages::Huge), executable_(bytes, HostMemory::Pages::Huge) {
    const int file = memfd_create("glassbox-code", MFD_CLOEXEC);
    const auto map = [&](const HostMemory& view, int protection) {
        return mmap(view.data(), bytes, protection, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
    };
    const bool mapped = file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0 &&
                        map(writable_, PROT_READ | PROT_WRITE) && map(executable_, PROT_READ | PROT_EXEC);
    const int error = errno;
    close(file);
    if (!mapped) {
        throw std::system_error(error, std::generic_category(), "cannot map memory for generated code");
    }
}

void CodeMemory::trimWritableView() { madvise(writable(), size(), MADV_DONTNEED); }

void CodeMemory::useHugePage(std::size_t position) {
    constexpr int kCollapse = 25;  // MADV_COLLAPSE, from Linux 6.1; Debian 12's C library lacks the name.
    madvise(executable_.data() + position / HostMemory::kHugePageSize * HostMemory::kHugePageSize,
            HostMemory::kHugePageSize, kCollapse);
}

void CodeMemory::clear() { madvise(writable(), size(), MADV_REMOVE); }

}  // namespace glassbox::ir::jit
