#pragma once

#include <cstring>
#include <vector>

#include "ir/integers.h"

namespace glassbox::test {

// Drops each instruction that `stillFails()` can do without.
template <typename Instruction>
void shrinkCode(std::vector<Instruction>& code, auto stillFails) {
    for (std::size_t index = code.size(); index-- > 0 && code.size() > 1;) {
        const std::vector<Instruction> before = code;
        code.erase(code.begin() + index);
        if (!stillFails()) {
            code = before;
        }
    }
}

// Makes as many words of `state` blank as `stillFails()` allows, by halves.
template <typename State>
void shrinkState(State& state, const State& blank, auto stillFails, std::size_t first = 0,
                 std::size_t words = sizeof(State) / sizeof(u64)) {
    const State before = state;
    std::memcpy(reinterpret_cast<u64*>(&state) + first, reinterpret_cast<const u64*>(&blank) + first,
                words * sizeof(u64));
    if (stillFails()) {
        return;
    }
    state = before;
    if (words > 1) {
        shrinkState(state, blank, stillFails, first, words / 2);
        shrinkState(state, blank, stillFails, first + words / 2, words - words / 2);
    }
}

}  // namespace glassbox::test
