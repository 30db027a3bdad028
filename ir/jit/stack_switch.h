#pragma once

#include "ir/host_memory.h"

#ifdef GLASSBOX_SANITIZED
#include <sanitizer/common_interface_defs.h>
#endif

namespace glassbox::ir::jit {

// Tells AddressSanitizer, which must clean up after each throw, that C++ runs on another stack while this
// lives. In other builds it does nothing.
class StackSwitch {
public:
#ifdef GLASSBOX_SANITIZED
    explicit StackSwitch(const HostMemory& stack) { switchTo(stack.data(), stack.size()); }
    ~StackSwitch() { switchTo(formerBottom_, formerBytes_); }

private:
    void switchTo(const void* bottom, std::size_t bytes) {
        void* fakeStack = nullptr;
        __sanitizer_start_switch_fiber(&fakeStack, bottom, bytes);
        __sanitizer_finish_switch_fiber(fakeStack, &formerBottom_, &formerBytes_);
    }

    const void* formerBottom_ = nullptr;
    std::size_t formerBytes_ = 0;
#else
    explicit StackSwitch(const HostMemory& /*stack*/) {}
#endif
};

}  // namespace glassbox::ir::jit
