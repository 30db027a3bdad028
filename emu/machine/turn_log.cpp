#include "emu/machine/turn_log.h"

#include <bit>

namespace glassbox::emu {

namespace {

using TurnBytes = std::array<u8, sizeof(LoggedTurn)>;

template <typename Value>
void append(std::vector<u8>& bytes, const Value& value) {
    const auto encoded = std::bit_cast<std::array<u8, sizeof value>>(value);
    bytes.insert(bytes.end(), encoded.begin(), encoded.end());
}

}  // namespace

void TurnLog::setPatches(Index index, std::vector<RamPatch> patches) {
    turns_[index].patchCount = patches.size();
    if (!patches.empty()) {
        patches_[index] = std::move(patches);
    }
}

std::vector<u8> TurnLog::takeBytes() {
    std::vector<u8> bytes;
    for (Index index = 0; index < turns_.size(); ++index) {
        append(bytes, turns_[index]);
        for (unsigned number = 0; number < turns_[index].patchCount; ++number) {
            const RamPatch& patch = patches_[index][number];
            append(bytes, patch.ramOffset);
            append(bytes, static_cast<u16>(patch.bytes.size()));
            bytes.insert(bytes.end(), patch.bytes.begin(), patch.bytes.end());
        }
    }
    turns_.clear();
    patches_.clear();
    return bytes;
}

std::optional<LoggedTurn> TurnLog::takeTurn(InputQueue& inputs) {
    if (inputs.waiting(channel::kTurns) == 0) {
        return std::nullopt;
    }
    TurnBytes bytes{};
    std::ranges::copy(inputs.take(channel::kTurns, bytes.size()), bytes.begin());
    return std::bit_cast<LoggedTurn>(bytes);
}

RamPatch TurnLog::takePatch(InputQueue& inputs) {
    const u64 ramOffset = inputs.takeNumber(channel::kTurns);
    return {ramOffset, inputs.takePacket(channel::kTurns)};
}

}  // namespace glassbox::emu
