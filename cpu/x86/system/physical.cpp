#include "cpu/x86/system/physical.h"

#include <algorithm>

#include "ir/page.h"

namespace glassbox::x86 {
namespace {

// Calls visit(offset in RAM, part) for each part of `bytes` that lies in one page.
template <typename Byte>
void forEachPage(const X86Cpu& cpu, u64 address, std::span<Byte> bytes, auto visit) {
    while (!bytes.empty()) {
        const u64 length = std::min<u64>(bytes.size(), ir::kPageSize - address % ir::kPageSize);
        const u64 physical = cpu.state().smm.isActive ? seenFromSmm(cpu.bus(), address) : address;
        visit(cpu.bus().ramOffset(physical, length, std::is_const_v<Byte>), bytes.first(length));
        address += length;
        bytes = bytes.subspan(length);
    }
}

}  // namespace

u64 seenFromSmm(const emu::Bus& bus, u64 physical) {
    const u64 hidden = physical | X86Cpu::kSmmSpace;
    const auto holds = [&](const emu::Bus::Span& span) { return hidden - span.base < span.bytes; };
    const emu::Bus::View& view = bus.view(true);
    return std::ranges::any_of(view.ram, holds) || std::ranges::any_of(view.devices, holds) ? hidden
                                                                                            : physical;
}

void readPhysical(const X86Cpu& cpu, u64 address, std::span<u8> bytes) {
    forEachPage(cpu, address, bytes, [&](std::optional<u64> offset, std::span<u8> part) {
        if (offset) {
            std::ranges::copy(cpu.bus().ram().view(*offset, part.size()), part.begin());
        } else {
            std::ranges::fill(part, UINT8_MAX);
        }
    });
}

void writePhysical(X86Cpu& cpu, u64 address, std::span<const u8> bytes) {
    forEachPage(cpu, address, bytes, [&](std::optional<u64> offset, std::span<const u8> part) {
        if (offset) {
            std::ranges::copy(part, cpu.bus().ram().modify(*offset, part.size()).begin());
        }
    });
}

}  // namespace glassbox::x86
