#pragma once

#include "emu/io/outside.h"

namespace glassbox::test {

// No input comes from it, and it skips idle time.
struct QuietOutside : emu::Outside {
    void exchange(emu::InputQueue&) override {}
    emu::Nanoseconds idle(const emu::InputQueue&, emu::Nanoseconds, emu::Nanoseconds deadline) override {
        return deadline;
    }
    bool hasInputEnded() const override { return true; }
    bool wantsToQuit() const override { return false; }
};

}  // namespace glassbox::test
