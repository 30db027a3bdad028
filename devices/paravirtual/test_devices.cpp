#include "devices/paravirtual/test_devices.h"

#include <bit>
#include <cctype>
#include <utility>

#include "devices/bytes.h"

namespace glassbox::devices {

namespace {

// Test N asks for a write of 2^N bytes.
constexpr std::array<std::string_view, 3> kPciTests{"byte", "word", "long"};
constexpr u32 kPciTestOffset = 0x80, kPciTestData = 0x1234'56fa, kPciNameBytes = 8;

}  // namespace

std::span<const emu::Register> PcTestPorts::registers() const {
    using T = PcTestPorts;
    static const std::array kRegisters{
        emu::readWrite(0x0, "DATA", &T::data_),
        emu::writeOnly(0x4, "FLUSH", &T::flushPage),
        emu::readWrite(0x8, "DATA_BYTES", &T::data_),
        emu::readWrite(kLineOffset, "LINE", &T::level, &T::setLevel).bytes(kLineCount),
    };
    return kRegisters;
}

void PcTestPorts::reset() {
    data_ = 0;
    while (levels_ != 0) {
        setLevel(std::countr_zero(levels_), 0);
    }
}

void PcTestPorts::setLevel(unsigned line, u32 value) {
    levels_ = value != 0 ? levels_ | 1U << line : levels_ & ~(1U << line);
    lines_[line].set(value != 0);
}

u64 PcTestMemory::peek(u64 offset, unsigned bytes) { return littleEndian(contents_, offset, bytes); }

void PcTestMemory::write(u64 offset, unsigned bytes, u64 value) {
    storeLittleEndian(contents_, offset, bytes, value);
}

// The header is that of QEMU's specification, "QEMU PCI test device".
std::span<const emu::Register> PciTestBar::registers() const {
    using T = PciTestBar;
    static const std::array kRegisters{
        emu::readWrite(0x00, "TEST", &T::test_).wide(1).then(&T::restart),
        emu::readOnly(0x01, "WIDTH", &T::width).wide(1),
        emu::constant(0x04, "OFFSET", kPciTestOffset),
        emu::readOnly(0x08, "DATA", &T::data),
        emu::readOnly(0x0c, "COUNT", &T::count_),
        emu::readOnly(0x10, "NAME", &T::nameLetter).bytes(kPciNameBytes),
    };
    return kRegisters;
}

void PciTestBar::write(u64 offset, unsigned bytes, u64 value) {
    if (offset != kPciTestOffset) {
        Device::write(offset, bytes, value);
    } else if (bytes == width() && (value & lowMask(8 * bytes)) == data()) {
        ++count_;
    }
}

u32 PciTestBar::width() const { return test_ < kPciTests.size() ? 1U << test_ : 0; }

u32 PciTestBar::data() const { return kPciTestData & lowMask(8 * width()); }

u32 PciTestBar::nameLetter(unsigned index) const {
    return test_ < kPciTests.size() && index < kPciTests[test_].size() ? kPciTests[test_][index] : 0;
}

PciTestDevice::PciTestDevice(emu::Bus& bus, PciTestBar& memory, PciTestBar& ports)
    : PciFunction(bus, {0x1b36, 0x0005, 0x00'ff'00}) {
    addMemoryBar(0, 4096, memory);
    addPortBar(1, 256, ports);
}

void ExitChardev::put(u8 byte) {
    if (std::isdigit(byte) != 0) {
        number_ = number_ * 10 + (byte - '0');
    } else if (std::isspace(byte) == 0) {
        if (const u32 number = std::exchange(number_, 0); byte == 'q') {
            exit_(number << 1 | 1);
        }
    }
}

}  // namespace glassbox::devices
