#include "devices/timers/pit.h"

#include "devices/timers/tick_rate.h"

namespace glassbox::devices {

namespace {
constexpr u64 kRefreshTicks = 18;
constexpr u64 kMostLatePeriods = 4096;
}  // namespace

Pit::Pit(emu::Clock& clock, emu::IrqLine irq)
    : clock_(clock), irq_(std::move(irq)), edge_(clock, [this] { makeEdge(); }) {}

template <unsigned kIndex>
emu::Register Pit::counterRow(std::string_view name) {
    return emu::readWrite(kIndex, name, &Pit::peekAt<kIndex>, &Pit::writeAt<kIndex>)
        .wide(1)
        .afterRead(&Pit::finishReadAt<kIndex>);
}

std::span<const emu::Register> Pit::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        counterRow<0>("COUNTER0"),
        counterRow<1>("COUNTER1"),
        counterRow<2>("COUNTER2"),
        writeOnly(3, "CONTROL", &Pit::writeControl).wide(1),
        readWrite(kPort61Offset, "NMISC", &Pit::port61, &Pit::setPort61).wide(1).mask(0x0f),
    };
    return kRegisters;
}

void Pit::write(u64 offset, unsigned bytes, u64 value) {
    if (!speakerListener_) {
        return Device::write(offset, bytes, value);
    }
    speakerListener_();
    Device::write(offset, bytes, value);
    speakerListener_();
}

std::vector<emu::Table> Pit::decoded() const {
    emu::Table table{"Counters", {"counter", "mode", "reload", "count", "gate", "output", "fires"}};
    for (const PitCounter& counter : counters_) {
        std::vector<std::string> row = counter.decoded(now(), kInputClock);
        row.insert(row.begin(), std::to_string(table.rows.size()));
        table.rows.push_back(std::move(row));
    }
    table.note = "Counter 0 drives IRQ 0.";
    return {table};
}

void Pit::reset() {
    counters_ = {};
    setPort61(0);
    driveLine(now());
}

void Pit::visitState(emu::StateVisitor& v) {
    v("counter0", counters_[0])("counter1", counters_[1])("counter2", counters_[2]);
    v("edge", edge_)("edgeTick", edgeTick_)("port61", port61_);
    v.require(!edge_.isSet() || edge_.deadline() == kInputClock.timeOf(edgeTick_));
    v.require(!edge_.isSet() || edge_.deadline() > clock_.now() - std::chrono::seconds{1});
}

u64 Pit::now() const { return kInputClock.ticksAt(clock_.now()); }

// Each edge is made at its own tick even if the timer fires late, so that no short pulse is lost. After a
// leap in time, which a made-up recording can ask for, the last few thousand are enough.
void Pit::makeEdge() {
    const u64 longestDelay = kMostLatePeriods * counters_[0].period(edgeTick_);
    driveLine(std::max(edgeTick_, now() - std::min(now(), longestDelay)));
}

void Pit::driveLine(u64 tick) {
    irq_.set(counters_[0].output(tick));
    edgeTick_ = counters_[0].nextEdge(tick);
    edge_.fireAt(kInputClock.timeOf(edgeTick_));
}

void Pit::writeControl(u32 value) {
    const unsigned selected = value >> 6;
    if (selected == 3) {  // Read-back.
        for (unsigned index = 0; index < counters_.size(); ++index) {
            if (bitSet(value, index + 1) && !bitSet(value, 5)) {
                counters_[index].latchCount(now());
            }
            if (bitSet(value, index + 1) && !bitSet(value, 4)) {
                counters_[index].latchStatus(now());
            }
        }
    } else if (bitField(value, 4, 2) == 0) {
        counters_[selected].latchCount(now());
    } else {
        counters_[selected].program(value, now());
        if (selected == 0) {
            driveLine(now());
        }
    }
}

u32 Pit::port61() const {
    return port61_ | (now() / kRefreshTicks % 2) << 4 | (counters_[2].output(now()) ? 0x20 : 0);
}

void Pit::setPort61(u32 value) {
    port61_ = value;
    counters_[2].setGate(bitSet(value, 0), now());
}

}  // namespace glassbox::devices
