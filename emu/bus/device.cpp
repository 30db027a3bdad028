#include "emu/bus/device.h"

#include <algorithm>

namespace glassbox::emu {

namespace {

template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// The bits that an access shares with one element of a register.
struct Overlap {
    unsigned index;
    unsigned registerShift;
    unsigned accessShift;
    unsigned bits;
};

void forEachOverlap(const Device& device, u64 offset, unsigned bytes, auto visit) {
    for (const Register& row : device.registers()) {
        const u64 end = std::min<u64>(offset + bytes, row.offset + row.count * row.elementBytes);
        for (u64 at = std::max<u64>(offset, row.offset); at < end;) {
            const unsigned position = at - row.offset;
            const unsigned skipped = position % row.elementBytes;
            const unsigned length = std::min<u64>(row.elementBytes - skipped, end - at);
            visit(row, Overlap{position / row.elementBytes, skipped * 8,
                               static_cast<unsigned>(at - offset) * 8, length * 8});
            at += length;
        }
    }
}

u64 fetch(const Device& device, const Register& row, const Overlap& part) {
    const Overloaded reader{
        [](u32 fixed) { return fixed; },
        [&](Register::Field field) { return device.*field; },
        [&](Register::Getter get) { return (device.*get)(); },
        [&](Register::ElementGetter get) { return (device.*get)(part.index); },
    };
    return bitField(std::visit(reader, row.source), part.registerShift, part.bits) << part.accessShift;
}

void store(Device& device, const Register& row, const Overlap& part, u64 access) {
    const u32 written = (lowMask(part.bits) << part.registerShift) & row.writableBits;
    const u32 value = (access >> part.accessShift << part.registerShift) & written;
    const Overloaded writer{
        [](std::monostate) {},
        [&](Register::Field field) { device.*field = (device.*field & ~written) | value; },
        [&](Register::ClearBits target) { device.*target.field &= ~value; },
        [&](Register::Setter set) { (device.*set)(value); },
        [&](Register::ElementSetter set) { (device.*set)(part.index, value); },
    };
    std::visit(writer, row.sink);
}

}  // namespace

u64 Device::peek(u64 offset, unsigned bytes) {
    u64 value = 0;
    forEachOverlap(*this, offset, bytes,
                   [&](const Register& row, const Overlap& part) { value |= fetch(*this, row, part); });
    return value;
}

u64 Device::read(u64 offset, unsigned bytes) {
    u64 value = 0;
    bool isAnswered = false;
    forEachOverlap(*this, offset, bytes, [&](const Register& row, const Overlap& part) {
        isAnswered = true;
        value |= fetch(*this, row, part);
        if (row.readEffect != nullptr) {
            (this->*row.readEffect)();
        }
    });
    if (!isAnswered) {
        log_.error("read at offset {:#x}, where there is no register", offset);
    }
    return value;
}

void Device::write(u64 offset, unsigned bytes, u64 value) {
    bool isTaken = false;
    forEachOverlap(*this, offset, bytes, [&](const Register& row, const Overlap& part) {
        isTaken |= !std::holds_alternative<std::monostate>(row.sink);
        store(*this, row, part, value);
        if (row.writeEffect != nullptr) {
            (this->*row.writeEffect)();
        }
    });
    if (!isTaken) {
        log_.error("write of {:#x} at offset {:#x}, where there is no writable register", value, offset);
    }
}

}  // namespace glassbox::emu
