#pragma once

#include <optional>

#include "emu/code/ram_patch.h"
#include "emu/io/input_queue.h"

namespace glassbox::emu {

// One turn in the serial order that a parallel run amounts to. Its parts come in this order.
struct LoggedTurn {
    u32 wait = 0;  // The clock passes the time of so many steps, to catch up with a CPU that has come back.
    u32 steps = 0;
    u32 stepsApart = 0;  // They leave the clock where it is.
    u16 cpu = 0;
    u16 patchCount = 0;  // See TornStores.
};

// The bytes of channel::kTurns are turns, each followed by its patches. A patch is a number, which is its
// offset in RAM, and a packet.
class TurnLog {
public:
    using Index = std::size_t;

    bool isEmpty() const { return turns_.empty(); }
    Index last() const { return turns_.size() - 1; }
    LoggedTurn& operator[](Index index) { return turns_[index]; }
    void add(const LoggedTurn& turn) { turns_.push_back(turn); }
    void setPatches(Index index, std::vector<RamPatch> patches);
    // Leaves it empty.
    std::vector<u8> takeBytes();

    // For a replay. They make sense of any bytes.
    static std::optional<LoggedTurn> takeTurn(InputQueue& inputs);
    static RamPatch takePatch(InputQueue& inputs);

private:
    std::vector<LoggedTurn> turns_;
    std::map<Index, std::vector<RamPatch>> patches_;
};

}  // namespace glassbox::emu
