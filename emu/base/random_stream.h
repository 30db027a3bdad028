#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

// A machine's random numbers: ChaCha20's stream under a key from the host. So they are fit for a guest's own
// keys, and a recording needs to hold very little.
class RandomStream {
public:
    using Key = std::array<u64, 4>;

    RandomStream();

    void setKey(const Key& key) { key_ = key; }
    void fill(std::span<u8> bytes);
    u64 number();

    void visitState(StateVisitor& v) { v("key", key_)("draws", draws_); }

private:
    Key key_{};
    u64 draws_ = 0;  // The nonce.
};

}  // namespace glassbox::emu
