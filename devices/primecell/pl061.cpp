#include "devices/primecell/pl061.h"

#include "devices/primecell/identification.h"

namespace glassbox::devices {

std::span<const emu::Register> Pl061::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x000, "DATA", &Pl061::data, &Pl061::setData).words(256),
        readWrite(0x400, "DIR", &Pl061::isOutput_, &Pl061::setDirections).mask(0xff),
        readWrite(0x404, "IS", &Pl061::sensesLevel_).mask(0xff).then(&Pl061::driveLine),
        readWrite(0x408, "IBE", &Pl061::sensesBothEdges_).mask(0xff),
        readWrite(0x40c, "IEV", &Pl061::sensesHigh_).mask(0xff).then(&Pl061::driveLine),
        readWrite(0x410, "IE", &Pl061::enabled_).mask(0xff).then(&Pl061::driveLine),
        readOnly(0x414, "RIS", &Pl061::rawStatus),
        readOnly(0x418, "MIS", &Pl061::maskedStatus),
        writeOnly(0x41c, "IC", &Pl061::clearEdges).then(&Pl061::driveLine),
        readWrite(0x420, "AFSEL", &Pl061::alternateFunctions_).mask(0xff),
        readOnly(kPrimeCellIdOffset, "ID", &Pl061::identification).words(kPrimeCellIdWords),
    };
    return kRegisters;
}

void Pl061::reset() {
    sensesLevel_ = sensesBothEdges_ = sensesHigh_ = enabled_ = alternateFunctions_ = 0;
    drivePins(0, 0);
    edges_ = 0;
}

void Pl061::visitState(emu::StateVisitor& v) {
    v("data", data_)("isOutput", isOutput_)("sensesLevel", sensesLevel_)("sensesBothEdges", sensesBothEdges_);
    v("sensesHigh", sensesHigh_)("enabled", enabled_)("edges", edges_);
    v("alternateFunctions", alternateFunctions_)("inputs", inputs_);
}

u32 Pl061::identification(unsigned index) const { return primeCellIdByte(0x00041061, index); }

u32 Pl061::rawStatus() const { return (edges_ & ~sensesLevel_) | (~(pins() ^ sensesHigh_) & sensesLevel_); }

// Section 3.3.1: a write reaches only the pins that are outputs.
void Pl061::setData(unsigned mask, u32 value) {
    const u32 written = mask & isOutput_;
    drivePins((data_ & ~written) | (value & written), isOutput_);
}

void Pl061::setInput(unsigned pin, bool isHigh) {
    const u32 old = pins();
    inputs_ = (inputs_ & ~(1U << pin)) | (isHigh ? 1U << pin : 0);
    noteChangesSince(old);
}

void Pl061::drivePins(u32 data, u32 isOutput) {
    const u32 old = pins();
    data_ = data;
    isOutput_ = isOutput;
    noteChangesSince(old);
}

void Pl061::noteChangesSince(u32 oldPins) {
    const u32 changed = pins() ^ oldPins;
    edges_ |= changed & ~sensesLevel_ & (sensesBothEdges_ | ~(pins() ^ sensesHigh_));
    for (unsigned pin = 0; pin < outputs_.size(); ++pin) {
        if (bitSet(changed, pin)) {
            outputs_[pin].set(bitSet(pins(), pin));
        }
    }
    driveLine();
}

}  // namespace glassbox::devices
