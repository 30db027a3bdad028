#pragma once

#include "devices/bytes.h"
#include "emu/bus/device.h"

namespace glassbox::devices {

// The expansion ROM of a display card that the user has added to a PC.
class VideoBios final : public emu::Device {
public:
    explicit VideoBios(Bytes contents) : contents_(std::move(contents)) {}

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override { return littleEndian(contents_, offset, bytes); }

private:
    const Bytes contents_;
};

}  // namespace glassbox::devices
