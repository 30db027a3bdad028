#pragma once

#include "ir/integers.h"

namespace glassbox::ir::jit {

// The same bytes mapped twice: once to write and once to execute, never both at one address.
class CodeMemory {
public:
    explicit CodeMemory(std::size_t bytes);
    CodeMemory(const CodeMemory&) = delete;
    CodeMemory& operator=(const CodeMemory&) = delete;
    ~CodeMemory();

    u8* writable() const { return writable_; }
    const u8* executable() const { return executable_; }
    std::size_t size() const { return size_; }

    // Keeps the contents, but stops the host from counting written pages twice as resident.
    void trimWritableView();
    // Zeroes everything, and hands the pages back to the host.
    void clear();

private:
    std::size_t size_;
    u8* writable_ = nullptr;
    u8* executable_ = nullptr;
};

}  // namespace glassbox::ir::jit
