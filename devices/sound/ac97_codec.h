#pragma once

#include <array>

#include "devices/sound/voice.h"
#include "emu/bus/device.h"

namespace glassbox::devices::ac97 {

// The mixer of a STAC9700 with variable rates, as section 5.7 of Intel's Audio Codec '97 2.3 lays it out.
class Codec final : public emu::Device {
public:
    static constexpr u32 kPortCount = 0x100;  // The upper half is for a second codec, which is not there.
    // In the order of the controller's channels.
    enum class Path : u8 { Input, Output, Microphone };

    // The listener is called before and after each write, and after each read.
    void aroundAccess(std::function<void()> listener) { listener_ = std::move(listener); }
    u32 rate(Path path) const;
    Gain outputGain() const;

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    u64 read(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override { v("values", values_); }

private:
    static constexpr unsigned kRegisterCount = 64;

    template <unsigned kOffset>
    u32 valueAt() const {
        return values_[kOffset / 2];
    }
    template <std::size_t... kIndices>
    static auto rowsFor(std::index_sequence<kIndices...>);
    void store(u64 offset, u16 value);

    std::function<void()> listener_ = [] {};
    std::array<u16, kRegisterCount> values_{};
};

}  // namespace glassbox::devices::ac97
