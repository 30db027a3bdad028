#include "ir/jit/code_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace glassbox::ir::jit {

CodeMemory::CodeMemory(std::size_t bytes) : size_(bytes) {
    const int file = memfd_create("glassbox-code", MFD_CLOEXEC);
    void* writable = MAP_FAILED;
    void* executable = MAP_FAILED;
    if (file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0) {
        writable = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    if (writable != MAP_FAILED) {
        executable = mmap(nullptr, bytes, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    }
    const int error = errno;
    close(file);
    if (executable == MAP_FAILED) {
        munmap(writable, bytes);
        throw std::system_error(error, std::generic_category(), "cannot map memory for generated code");
    }
    writable_ = static_cast<u8*>(writable);
    executable_ = static_cast<u8*>(executable);
}

CodeMemory::~CodeMemory() {
    munmap(writable_, size_);
    munmap(executable_, size_);
}

void CodeMemory::trimWritableView() { madvise(writable_, size_, MADV_DONTNEED); }

void CodeMemory::clear() { madvise(writable_, size_, MADV_REMOVE); }

}  // namespace glassbox::ir::jit
