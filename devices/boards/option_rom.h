#pragma once

#include "devices/boards/board_config.h"
#include "devices/bytes.h"
#include "emu/bus/device.h"

namespace glassbox::devices {

// Looks where the name leads, then in the folders of -L, and then where Debian has such files.
std::optional<std::string> findOptionRom(const std::string& name, const BoardConfig& config);
// The sentence for a ROM that is in none of those places.
std::string explainMissingRom(const std::string& name);
// Throws InputError.
Bytes readOptionRom(const std::string& name, const BoardConfig& config);
// A ROM names the function that it is for, and firmware passes over it on any other. The usual ROM of a model
// serves all its kinds, and so is made to name this one.
void dedicateRom(Bytes& rom, u32 vendorAndDevice);

// What a function's ROM BAR shows. Its contents come with the board, and are no state.
class OptionRom final : public emu::Device {
public:
    explicit OptionRom(Bytes contents) : contents_(std::move(contents)) {}

    u32 barBytes() const;
    u64 peek(u64 offset, unsigned bytes) override { return littleEndian(contents_, offset, bytes); }
    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }

private:
    const Bytes contents_;
};

}  // namespace glassbox::devices
