#pragma once

#include "emu/code/code_cache.h"

namespace glassbox::emu {

// The instructions before which a run stops. Each begins a block of its own that is never compiled, so other
// code pays nothing.
class Breakpoints {
public:
    void setAddresses(std::vector<u64> addresses) { addresses_ = std::move(addresses); }
    const std::vector<u64>& addresses() const { return addresses_; }
    // All translated code must be dropped afterwards.
    void setEncodings(std::vector<std::vector<u8>> encodings) { encodings_ = std::move(encodings); }

    // Brings the page up to date before code runs from it at this virtual address.
    void mark(CodePage& page, u64 address, CodeCache& cache) const;
    // A mark holds wherever the frame is mapped, but a breakpoint only at its own address.
    bool stopsAt(const CodePage& page, u64 pc) const;

private:
    std::vector<u64> addresses_;
    std::vector<std::vector<u8>> encodings_;
};

}  // namespace glassbox::emu
