#include "devices/vga/register_bar.h"

#include "devices/vga/render.h"

namespace glassbox::devices::vga {

namespace {

constexpr u32 kEdidBytes = 0x400, kPorts = 0x400, kPortBytes = 0x20;
constexpr u32 kLittleEndian = 0x1e1e'1e1e;

// The first of them is 3C0h.
u64 portAt(u64 offset) { return offset - kPorts + 0x3c0 - Vga::kFirstPort; }

}  // namespace

std::span<const emu::Register> RegisterBar::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readOnly(0x000, "EDID", &RegisterBar::edidWord).words(32),
        readWrite(0x500, "VBE", &RegisterBar::vbe, &RegisterBar::setVbe).words(kVbeCount).wide(2),
        constant(0x600, "EXTENSION_BYTES", 8),
        readWrite(0x604, "BYTE_ORDER", &RegisterBar::byteOrder, &RegisterBar::setByteOrder),
    };
    return kRegisters;
}

bool RegisterBar::isPort(u64 offset) const { return modes_ == Modes::All && offset - kPorts < kPortBytes; }

u64 RegisterBar::read(u64 offset, unsigned bytes) {
    if (!isPort(offset)) {
        return offset < kEdidBytes ? peek(offset, bytes) : Device::read(offset, bytes);
    }
    u64 value = 0;
    for (unsigned index = 0; index < bytes && isPort(offset + index); ++index) {
        value |= card_.read(portAt(offset + index), 1) << 8 * index;
    }
    return value;
}

u64 RegisterBar::peek(u64 offset, unsigned bytes) {
    u64 value = Device::peek(offset, bytes);
    for (unsigned index = 0; index < bytes && isPort(offset + index); ++index) {
        value |= card_.peek(portAt(offset + index), 1) << 8 * index;
    }
    return value;
}

void RegisterBar::write(u64 offset, unsigned bytes, u64 value) {
    if (offset - kPorts >= kPortBytes) {  // Drivers write to the ports whether the card has them or not.
        return Device::write(offset, bytes, value);
    }
    for (unsigned index = 0; index < bytes && isPort(offset + index); ++index) {
        card_.write(portAt(offset + index), 1, bitField(value, 8 * index, 8));
    }
}

u32 RegisterBar::byteOrder() const { return kLittleEndian; }

void RegisterBar::setByteOrder(u32 value) {
    if (value != kLittleEndian) {
        log().unimplemented("a frame buffer that is not little-endian");
    }
}

emu::Picture RegisterBar::capture() const {
    const bool showsVgaMode = modes_ == Modes::All && (card_.state().attributeIndex & kVideoOn) != 0;
    if (card_.state().isVbeOn() || showsVgaMode) {
        return card_.capture();
    }
    return former_ != nullptr ? former_->capture() : blankPicture();
}

}  // namespace glassbox::devices::vga
