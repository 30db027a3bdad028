#pragma once

#include <array>

#include "devices/timers/pit_counter.h"
#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// The 8254 timer as a PC wires it: counter 0 drives the interrupt line, and port 61h gates and shows
// counter 2.
class Pit final : public emu::Device {
public:
    static constexpr u32 kPort61Offset = 4;
    static constexpr TickRate kInputClock{1'193'182};

    Pit(emu::Clock& clock, emu::IrqLine irq);

    // The line to the speaker, at a tick no earlier than the guest's last change to it. The listener is
    // called before each such change and after it.
    bool isSpeakerEnabled() const { return bitSet(port61_, 1); }
    bool speakerLevel(u64 tick) const { return isSpeakerEnabled() && counters_[2].output(tick); }
    u64 nextSpeakerEdge(u64 tick) const {
        return isSpeakerEnabled() ? counters_[2].nextEdge(tick) : PitCounter::kNever;
    }
    void aroundSpeakerChange(std::function<void()> listener) { speakerListener_ = std::move(listener); }

    void write(u64 offset, unsigned bytes, u64 value) override;
    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u64 now() const;
    template <unsigned kIndex>
    static emu::Register counterRow(std::string_view name);
    template <unsigned kIndex>
    u32 peekAt() const {
        return counters_[kIndex].peek(now());
    }
    template <unsigned kIndex>
    void writeAt(u32 byte) {
        counters_[kIndex].write(byte, now());
        if (kIndex == 0) {
            driveLine(now());
        }
    }
    template <unsigned kIndex>
    void finishReadAt() {
        counters_[kIndex].finishRead();
    }
    void writeControl(u32 value);
    u32 port61() const;
    void setPort61(u32 value);
    void makeEdge();
    void driveLine(u64 tick);

    emu::Clock& clock_;
    emu::IrqLine irq_;
    std::function<void()> speakerListener_;
    emu::Timer edge_;
    std::array<PitCounter, 3> counters_;
    u64 edgeTick_ = 0;
    u8 port61_ = 0;
};

}  // namespace glassbox::devices
