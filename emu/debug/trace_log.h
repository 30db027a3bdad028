#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

class Machine;
class Symbols;

struct TraceOptions {
    struct Range {
        u64 first, last;
    };

    bool instructions = false;
    bool ops = false;
    bool exceptions = false;
    bool resets = false;
    bool guestErrors = false;
    bool unimplemented = false;
    std::vector<Range> ranges;  // Of code addresses. With none, everything is logged.

    bool namesCode() const { return instructions || ops || exceptions; }
};

// From now on, hands `write` whole lines about what the machine does.
void startTrace(Machine& machine, const Symbols& symbols, const TraceOptions& options,
                const std::function<void(std::string_view)>& write);

}  // namespace glassbox::emu
