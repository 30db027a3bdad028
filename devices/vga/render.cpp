#include "devices/vga/render.h"

#include <algorithm>
#include <cstring>

#include "devices/bytes.h"

namespace glassbox::devices::vga {

namespace {

u32 widen(u32 level, unsigned bits) { return (level & lowMask(bits)) * 0xff / lowMask(bits); }

// Works out each pixel as the CRT controller and the attribute controller would.
class Scanner {
public:
    Scanner(const Registers& registers, std::span<const u8> memory, u64 frameNumber)
        : r_(registers), memory_(memory), frameNumber_(frameNumber) {
        for (unsigned index = 0; index < colours_.size(); ++index) {
            for (unsigned part = 0; part < 3; ++part) {
                colours_[index] = colours_[index] << 8 |
                                  widen(r_.palette[3 * (index & r_.paletteMask) + part], r_.paletteBits());
            }
        }
    }

    emu::Frame scanVbe() const {
        return draw(r_.vbe[kWidth], r_.vbe[kHeight], [this](unsigned x, unsigned y) {
            return vbePixel(u64{y + r_.vbe[kYOffset]} * r_.vbe[kVirtualWidth] + x + r_.vbe[kXOffset]);
        });
    }

    // Modes that repeat their dots or lines come out at their nominal size, such as 320 by 200.
    emu::Frame scanVga() const {
        const unsigned lines = withOverflow(kVerticalEnd, 1, bitSet(r_.crtc[kOverflow], 6)) + 1;
        const bool repeatsRows = isGraphics() && bitField(r_.crtc[kModeControl], 0, 2) == 0b11;
        const unsigned repeat = (repeatsRows ? rowHeight() : 1) << doubling();
        const bool isBlank = (r_.attributeIndex & kVideoOn) == 0 || bitSet(r_.sequencer[kClockingMode], 5);
        return draw((r_.crtc[kDisplayEnd] + 1) * cellWidth(), (lines + repeat - 1) / repeat,
                    [&](unsigned x, unsigned y) { return isBlank ? 0 : vgaPixel(x, y * repeat); });
    }

private:
    static emu::Frame draw(unsigned width, unsigned height, auto pixelAt) {
        emu::Frame frame{width, height, std::vector<u32>(width * height)};
        for (unsigned y = 0; y < height; ++y) {
            for (unsigned x = 0; x < width; ++x) {
                frame.pixels[y * width + x] = pixelAt(x, y);
            }
        }
        return frame;
    }

    bool isGraphics() const { return bitSet(r_.attribute[kAttributeMode], 0); }
    bool has256Colours() const { return isGraphics() && bitSet(r_.graphics[kGraphicsMode], 6); }
    unsigned cellWidth() const {
        return has256Colours() ? 4 : isGraphics() || bitSet(r_.sequencer[kClockingMode], 0) ? 8 : 9;
    }
    unsigned rowHeight() const { return r_.crtc[kMaxScanLine] % 32 + 1; }
    unsigned doubling() const { return r_.crtc[kMaxScanLine] >> 7; }
    unsigned withOverflow(Crtc low, unsigned bit8, bool bit9) const {
        return r_.crtc[low] | bitField(r_.crtc[kOverflow], bit8, 1) << 8 | bit9 << 9;
    }
    u8 plane(u64 offset, unsigned number) const {
        return littleEndian(memory_, offset * kPlanes + number, 1);
    }

    u32 attributeColour(unsigned value) const {
        const unsigned entry = r_.attribute[value & r_.attribute[kPlaneEnable] & 15],
                       select = r_.attribute[kColourSelect];
        const unsigned low =
            bitSet(r_.attribute[kAttributeMode], 7) ? entry % 16 | select % 4 << 4 : entry % 64;
        return colours_[bitField(select, 2, 2) << 6 | low];
    }

    u32 planarPixel(u64 offset, unsigned dot) const {
        unsigned value = 0;
        for (unsigned number = 0; number < kPlanes; ++number) {
            value |= bitField(plane(offset, number), 7 - dot, 1) << number;
        }
        return attributeColour(value);
    }

    u32 vbePixel(u64 position) const {
        const unsigned depth = r_.vbe[kDepth], bytes = r_.vbeBits() / 8;
        const u32 value = littleEndian(memory_, position * bytes, bytes);
        switch (depth) {
            case 4: return planarPixel(position / 8, position % 8);
            case 8: return colours_[value];
            case 15:
            case 16:
                return widen(value >> (depth - 5), 5) << 16 | widen(value >> 5, depth - 10) << 8 |
                       widen(value, 5);
            default: return value & 0xff'ffff;
        }
    }

    // From the address counter to an offset in the planes.
    u16 planeOffset(u16 counter, unsigned rowLine) const {
        const u8 mode = r_.crtc[kModeControl];
        u16 offset = counter;
        if (bitSet(r_.crtc[kUnderline], 6)) {
            offset = counter << 2;
        } else if (!bitSet(mode, 6)) {
            offset = counter << 1 | bitField(counter, bitSet(mode, 5) ? 15 : 13, 1);
        }
        const unsigned fromRow = (~mode & 0b11) << 13;  // As the CGA interleaves its lines.
        return (offset & ~fromRow) | (rowLine << 13 & fromRow);
    }

    u32 vgaPixel(unsigned x, unsigned line) const {
        const unsigned split = withOverflow(kLineCompare, 4, bitSet(r_.crtc[kMaxScanLine], 6));
        const bool isBelowSplit = line > split;
        const unsigned panning = r_.attribute[kPanning] % 16;
        if (!isBelowSplit || !bitSet(r_.attribute[kAttributeMode], 5)) {
            x += cellWidth() == 9 ? (panning + 1) % 9 : panning % 8 * cellWidth() / 8;
        }
        const unsigned y =
            isBelowSplit ? (line - split - 1) >> doubling() : (line >> doubling()) + r_.crtc[kPresetRow] % 32;
        const unsigned start =
            isBelowSplit ? 0 : bigEndian(r_.crtc, kStartHigh, 2) + bitField(r_.crtc[kPresetRow], 5, 2);
        const u16 counter = start + y / rowHeight() * 2 * r_.crtc[kOffset] + x / cellWidth();
        const unsigned rowLine = y % rowHeight(), dot = x % cellWidth();
        const u16 offset = planeOffset(counter, rowLine);
        if (!isGraphics()) {
            return textPixel(counter, offset, rowLine, dot);
        }
        if (has256Colours()) {
            return colours_[plane(offset, dot)];
        }
        if (bitSet(r_.graphics[kGraphicsMode], 5)) {  // The CGA's pairs of bits.
            const auto pair = [&](unsigned number) {
                return bitField(plane(offset, number + dot / 4), 6 - dot % 4 * 2, 2);
            };
            return attributeColour(pair(2) << 2 | pair(0));
        }
        return planarPixel(offset, dot);
    }

    u32 textPixel(u16 counter, u16 offset, unsigned rowLine, unsigned dot) const {
        const u8 letter = plane(offset, 0), attribute = plane(offset, 1), mode = r_.attribute[kAttributeMode];
        const u8 maps = r_.sequencer[kCharacterMap];
        const unsigned font = bitSet(attribute, 3) ? bitField(maps, 2, 2) * 2 + bitField(maps, 5, 1)
                                                   : maps % 4 * 2 + bitField(maps, 4, 1);
        const u8 dots = plane(font * 0x2000 + letter * 32 + rowLine, 2);
        const bool joinsNext = bitSet(mode, 2) && letter >> 5 == 0b110;  // Lines and boxes.
        bool isLit = dot < 8 ? bitSet(dots, 7 - dot) : joinsNext && bitSet(dots, 0);
        isLit |= (attribute & 0x77) == 1 && rowLine == r_.crtc[kUnderline] % 32U;
        const bool canBlink = bitSet(mode, 3);
        isLit &= !(canBlink && bitSet(attribute, 7) && bitSet(frameNumber_, 4));
        // Bit 5 of the start turns the cursor off, by putting it below any row.
        isLit |= counter == bigEndian(r_.crtc, kCursorHigh, 2) && rowLine >= r_.crtc[kCursorStart] % 64U &&
                 rowLine <= r_.crtc[kCursorEnd] % 32U && !bitSet(frameNumber_, 3);
        return attributeColour(isLit ? attribute : bitField(attribute, 4, canBlink ? 3 : 4));
    }

    const Registers& r_;
    std::span<const u8> memory_;
    u64 frameNumber_;
    std::array<u32, 256> colours_{};
};

// A picture's source is the registers, the bits of the frame's number that decide blinking, and memory.
constexpr u8 kBlinkBits = 0b11000;

emu::Frame render(std::span<const u8> source) {
    Registers registers;
    std::memcpy(&registers, source.data(), sizeof registers);
    const Scanner scanner(registers, source.subspan(sizeof registers + 1), source[sizeof registers]);
    return registers.isVbeOn() ? scanner.scanVbe() : scanner.scanVga();
}

u64 scannedBytes(const Registers& r) {
    if (!r.isVbeOn()) {
        return kPlanes << 16;
    }
    const u64 rows = u64{r.vbe[kYOffset]} + r.vbe[kHeight];
    const u64 pixels = rows * r.vbe[kVirtualWidth] + r.vbe[kXOffset] + r.vbe[kWidth];
    return (pixels / 8 + 1) * r.vbeBits();
}

}  // namespace

emu::Picture blankPicture() {
    return {{}, [](std::span<const u8>) {
                constexpr unsigned kBlankWidth = 640, kBlankHeight = 480;
                return emu::Frame{kBlankWidth, kBlankHeight,
                                  std::vector<u32>(std::size_t{kBlankWidth} * kBlankHeight)};
            }};
}

emu::Picture capture(const Registers& registers, std::span<const u8> memory, u64 frameNumber) {
    const bool isText = !registers.isVbeOn() && !bitSet(registers.attribute[kAttributeMode], 0);
    const std::span<const u8> scanned = memory.first(std::min(memory.size(), scannedBytes(registers)));
    std::vector<u8> source(sizeof registers);
    std::memcpy(source.data(), &registers, sizeof registers);
    source.push_back(isText ? frameNumber & kBlinkBits : 0);
    source.insert(source.end(), scanned.begin(), scanned.end());
    return {std::move(source), render};
}

}  // namespace glassbox::devices::vga
