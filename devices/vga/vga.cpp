#include "devices/vga/vga.h"

#include <algorithm>
#include <utility>

#include "devices/bytes.h"
#include "devices/vga/register_bar.h"
#include "devices/vga/render.h"

namespace glassbox::devices::vga {

namespace {

constexpr u32 port(u32 number) { return number - Vga::kFirstPort; }

// Every mode has the timing of the text mode: 70 frames a second.
constexpr emu::Nanoseconds kLineTime{31'778}, kLineDisplayTime{25'422};
constexpr u64 kFrameLines = 449, kDisplayLines = 400, kFirstRetraceLine = 412, kRetraceLines = 2;

constexpr u16 kFirstVbeId = 0xb0c0, kLatestVbeId = 0xb0c5;
constexpr std::array<u16, kDepth + 1> kVbeLimits{kLatestVbeId, 2560, 1600, 32};
constexpr std::array<u16, kDepth + 1> kLargeVbeLimits{kLatestVbeId, 8192, 8192, 32};
constexpr std::array<u16, 6> kVbeDepths{4, 8, 15, 16, 24, 32};

}  // namespace

std::span<const emu::Register> Vga::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(port(0x3c0), "ATTRIBUTE", &Vga::attributeIndex, &Vga::writeAttribute).wide(1),
        readOnly(port(0x3c1), "ATTRIBUTE_DATA", &Vga::attribute).wide(1),
        readWrite(port(0x3c2), "STATUS0/MISC", &Vga::switchSense, &Vga::miscellaneous_).wide(1),
        readWrite(port(0x3c3), "ENABLE", &Vga::enable_).wide(1).mask(1),
        readWrite(port(0x3c4), "SEQUENCER_INDEX", &Vga::sequencerIndex_).wide(1).mask(0x07),
        readWrite(port(0x3c5), "SEQUENCER", &Vga::sequencer, &Vga::setSequencer).wide(1),
        readWrite(port(0x3c6), "PEL_MASK", &Vga::paletteMask, &Vga::setPaletteMask).wide(1),
        readWrite(port(0x3c7), "DAC_STATE/READ_INDEX", &Vga::paletteState, &Vga::startPaletteRead).wide(1),
        readWrite(port(0x3c8), "DAC_WRITE_INDEX", &Vga::paletteIndex, &Vga::startPaletteWrite).wide(1),
        readWrite(port(0x3c9), "DAC", &Vga::palette, &Vga::writePalette)
            .wide(1)
            .afterRead(&Vga::advancePaletteRead),
        readOnly(port(0x3ca), "FEATURE", &Vga::featureControl_).wide(1),
        readOnly(port(0x3cc), "MISC", &Vga::miscellaneous_).wide(1),
        readWrite(port(0x3ce), "GRAPHICS_INDEX", &Vga::graphicsIndex_).wide(1).mask(0x0f),
        readWrite(port(0x3cf), "GRAPHICS", &Vga::graphics, &Vga::setGraphics).wide(1),
        readWrite(port(0x3d4), "CRTC_INDEX", &Vga::crtcIndex_).wide(1),
        readWrite(port(0x3d5), "CRTC", &Vga::crtc, &Vga::setCrtc).wide(1),
        readWrite(port(0x3da), "STATUS1/FEATURE", &Vga::inputStatus, &Vga::featureControl_)
            .wide(1)
            .afterRead(&Vga::expectAttributeIndex),
        readWrite(kVbeOffset, "VBE_INDEX", &Vga::vbeIndex_).wide(2),
        readWrite(kVbeOffset + 2, "VBE", &Vga::vbe, &Vga::setVbe).wide(2),
    };
    return kRegisters;
}

// The ports from 3D0h answer at 3B0h instead in the monochrome setting.
std::optional<u64> Vga::decode(u64 offset) const {
    constexpr u64 kColour = port(0x3d0), kMovable = 0x10;
    const bool isMovable = offset < kMovable || offset - kColour < kMovable;
    if (isMovable && (offset >= kColour) != bitSet(miscellaneous_, 0)) {
        return std::nullopt;
    }
    return isMovable ? kColour + offset % kMovable : offset;
}

u64 Vga::read(u64 offset, unsigned bytes) {
    const std::optional<u64> decoded = decode(offset);
    return decoded ? Device::read(*decoded, bytes) : 0xff;
}

u64 Vga::peek(u64 offset, unsigned bytes) {
    const std::optional<u64> decoded = decode(offset);
    return decoded ? Device::peek(*decoded, bytes) : 0xff;
}

void Vga::write(u64 offset, unsigned bytes, u64 value) {
    if (const std::optional<u64> decoded = decode(offset)) {
        Device::write(*decoded, bytes, value);
    }
}

void Vga::reset() {
    r_ = {};
    r_.vbe[kVbeId] = kLatestVbeId;
    r_.vbe[kMemoryBanks] = memoryBytes_ >> 16;
    miscellaneous_ = featureControl_ = enable_ = sequencerIndex_ = graphicsIndex_ = crtcIndex_ = vbeIndex_ =
        0;
    readPosition_ = writePosition_ = 0;
    expectsAttributeData_ = isReadingPalette_ = false;
}

void Vga::visitState(emu::StateVisitor& v) {
    v("registers", r_)("miscellaneous", miscellaneous_)("featureControl", featureControl_)("enable", enable_);
    v("sequencerIndex", sequencerIndex_)("graphicsIndex", graphicsIndex_)("crtcIndex", crtcIndex_);
    v("vbeIndex", vbeIndex_)("readPosition", readPosition_)("writePosition", writePosition_);
    v("expectsAttributeData", expectsAttributeData_)("isReadingPalette", isReadingPalette_);
    v.require(std::max(readPosition_, writePosition_) < r_.palette.size() &&
              r_.vbe[kMemoryBanks] == memoryBytes_ >> 16);
    if (v.isLoading() && r_.isVbeOn()) {
        fitVbeMode();
    }
}

emu::Picture Vga::capture() const {
    return vga::capture(r_, ram_.view(memoryOffset_, memoryBytes_), clock_.now() / kLineTime / kFrameLines);
}

void Vga::storeIndexed(std::span<u8> bank, u32 index, u8 value) {
    if (index < bank.size()) {
        bank[index] = value;
    } else {
        log().error("write to index {:#x} of a controller that has {} registers", index, bank.size());
    }
}

u32 Vga::attribute() const { return littleEndian(r_.attribute, r_.attributeIndex & ~kVideoOn, 1); }
u32 Vga::sequencer() const { return littleEndian(r_.sequencer, sequencerIndex_, 1); }
u32 Vga::graphics() const { return littleEndian(r_.graphics, graphicsIndex_, 1); }
u32 Vga::crtc() const { return littleEndian(r_.crtc, crtcIndex_, 1); }

void Vga::writeAttribute(u32 value) {
    if (std::exchange(expectsAttributeData_, !expectsAttributeData_)) {
        storeIndexed(r_.attribute, r_.attributeIndex & ~kVideoOn, value);
    } else {
        r_.attributeIndex = value % 64;
    }
}

void Vga::setCrtc(u32 value) {
    constexpr u8 kLineCompareBit = 1 << 4;
    if (crtcIndex_ > kOverflow || !bitSet(r_.crtc[kRetraceEnd], 7)) {  // Which protects the first eight.
        storeIndexed(r_.crtc, crtcIndex_, value);
    } else if (crtcIndex_ == kOverflow) {
        r_.crtc[kOverflow] = (r_.crtc[kOverflow] & ~kLineCompareBit) | (value & kLineCompareBit);
    }
}

u32 Vga::inputStatus() const {
    const u64 line = clock_.now() / kLineTime % kFrameLines;
    const bool isBlanking = line >= kDisplayLines || clock_.now() % kLineTime >= kLineDisplayTime;
    return (line - kFirstRetraceLine < kRetraceLines ? 0x08 : 0) | (isBlanking ? 0x01 : 0);
}

void Vga::startPaletteRead(u32 index) {
    readPosition_ = 3 * index;
    isReadingPalette_ = true;
}

void Vga::startPaletteWrite(u32 index) {
    writePosition_ = 3 * index;
    isReadingPalette_ = false;
}

void Vga::writePalette(u32 level) {
    r_.palette[writePosition_] = level & lowMask(r_.paletteBits());
    writePosition_ = (writePosition_ + 1) % r_.palette.size();
}

u16 Vga::vbeLimit(unsigned index) const {
    return (memoryBytes_ > kMemoryBytes ? kLargeVbeLimits : kVbeLimits)[index];
}

u32 Vga::vbeRegister(unsigned index) const {
    if ((r_.vbe[kVbeEnable] & kVbeShowsLimits) != 0 && index < kVbeLimits.size()) {
        return vbeLimit(index);
    }
    return index < kVbeCount ? r_.vbe[index] : 0;
}

void Vga::setVbeRegister(unsigned index, u32 value) {
    if (index >= kMemoryBanks || (index == kVbeId && (value < kFirstVbeId || value > kLatestVbeId))) {
        return log().error("write of {:#x} to VBE register {}, which does not take it", value, index);
    }
    const bool wasOn = r_.isVbeOn();
    r_.vbe[index] = index == kBank ? value % r_.vbe[kMemoryBanks] : value;
    if (!r_.isVbeOn()) {
        return;
    }
    if (!wasOn) {
        r_.vbe[kVirtualWidth] = r_.vbe[kXOffset] = r_.vbe[kYOffset] = 0;
    }
    fitVbeMode();
    if (!wasOn && (value & kVbeKeepsMemory) == 0) {
        std::ranges::fill(
            ram_.modify(memoryOffset_, r_.vbe[kHeight] * r_.vbe[kVirtualWidth] * r_.vbeBits() / 8), 0);
    }
}

// Makes the mode one that exists and fits in memory.
void Vga::fitVbeMode() {
    auto& vbe = r_.vbe;
    if (std::ranges::count(kVbeDepths, vbe[kDepth]) == 0) {
        vbe[kDepth] = 8;
    }
    vbe[kWidth] = std::clamp<u16>(vbe[kWidth] & ~7, 8, vbeLimit(kWidth));
    vbe[kVirtualWidth] = std::max<u16>(vbe[kVirtualWidth] & ~7, vbe[kWidth]);
    vbe[kVirtualHeight] = std::min<u32>(memoryBytes_ / (vbe[kVirtualWidth] * r_.vbeBits() / 8), UINT16_MAX);
    vbe[kHeight] = std::clamp<u16>(vbe[kHeight], 1, std::min(vbe[kVirtualHeight], vbeLimit(kHeight)));
}

std::vector<emu::Table> Vga::decoded() const {
    if (!r_.isVbeOn()) {
        const bool isGraphics = bitSet(r_.attribute[kAttributeMode], 0);
        return {{"Mode",
                 {"kind", "video"},
                 {{isGraphics ? "VGA graphics" : "VGA text",
                   (r_.attributeIndex & kVideoOn) != 0 ? "on" : "off"}}}};
    }
    return {{"Mode",
             {"kind", "size", "depth", "row", "start"},
             {{"VBE", fmt::format("{}x{}", r_.vbe[kWidth], r_.vbe[kHeight]), std::to_string(r_.vbe[kDepth]),
               fmt::format("{} pixels", r_.vbe[kVirtualWidth]),
               fmt::format("{},{}", r_.vbe[kXOffset], r_.vbe[kYOffset])}}}};
}

void Vga::addPorts(emu::Ports& ports) {
    ports.add({kFirstPort, kPortCount, this});
    ports.add({kVbePort, 1, this, 2, kVbeOffset});
    for (const u32 dataPort : {kVbePort + 1, kVbePort + 2}) {
        ports.add({dataPort, 1, this, 2, kVbeOffset + 2});
    }
}

PciCard::PciCard(emu::Bus& bus, u64 memoryOffset, u32 memoryBytes, emu::BusTarget* registers, bool isPrimary)
    : PciFunction(bus,
                  {0x1234, 0x1111, isPrimary ? 0x03'00'00U : 0x03'80'00U, u8(registers != nullptr ? 2 : 0)}) {
    addMemoryBar(0, memoryBytes, memoryOffset);
    if (registers != nullptr) {
        addMemoryBar(2, RegisterBar::kBytes, *registers);
    }
}

}  // namespace glassbox::devices::vga
