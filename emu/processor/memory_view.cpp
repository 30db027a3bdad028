#include "emu/processor/memory_view.h"

#include <algorithm>
#include <cstring>

#include "emu/bus/bus.h"
#include "emu/processor/inspector.h"
#include "ir/page.h"

namespace glassbox::emu {

namespace {
u64 leftInPage(u64 address) { return ir::kPageSize - (address & ir::kPageOffsetMask); }
}  // namespace

std::optional<u64> MemoryView::physical(u64 address) const {
    return space_ == Space::Physical ? address : inspector_.translate(address);
}

std::optional<u64> MemoryView::ramOffset(u64 address) const {
    const std::optional<u64> found = physical(address);
    return found ? bus_.ramOffset(*found) : std::nullopt;
}

std::size_t MemoryView::read(u64 address, std::span<u8> bytes) const {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const std::optional<u64> at = physical(address + done);
        if (!at) {
            break;
        }
        if (const std::optional<u64> offset = bus_.ramOffset(*at)) {
            const u64 count = std::min(bytes.size() - done, leftInPage(*at));
            std::ranges::copy(bus_.ram().view(*offset, count), &bytes[done]);
            done += count;
            continue;
        }
        // Some registers answer only to a whole word.
        const unsigned count = *at % sizeof(u32) == 0 && bytes.size() - done >= sizeof(u32) ? sizeof(u32) : 1;
        const std::optional<Bus::DeviceHit> device = bus_.deviceAt(*at, count);
        if (!device) {
            break;
        }
        const u64 value = device->target->peek(device->offset, count);
        std::memcpy(&bytes[done], &value, count);
        done += count;
    }
    return done;
}

std::optional<u64> MemoryView::readWord(u64 address, unsigned bytes) const {
    u64 word = 0;
    return read(address, {reinterpret_cast<u8*>(&word), bytes}) == bytes ? std::optional{word} : std::nullopt;
}

bool MemoryView::write(u64 address, std::span<const u8> bytes) const {
    std::vector<std::pair<u64, std::span<const u8>>> parts;
    while (!bytes.empty()) {
        const std::optional<u64> offset = ramOffset(address);
        if (!offset) {
            return false;
        }
        const u64 count = std::min(bytes.size(), leftInPage(address));
        parts.emplace_back(*offset, bytes.first(count));
        bytes = bytes.subspan(count);
        address += count;
    }
    for (const auto& [offset, part] : parts) {
        std::ranges::copy(part, bus_.ram().modify(offset, part.size()).begin());
    }
    return true;
}

std::optional<u64> MemoryView::find(std::span<const u8> pattern, u64 address, u64 bytes) const {
    std::vector<u8> window;
    while (bytes != 0 && !pattern.empty()) {
        const u64 starts = std::min(bytes, leftInPage(address));
        if (ramOffset(address)) {
            window.resize(starts + pattern.size() - 1);
            const void* match = memmem(window.data(), read(address, window), pattern.data(), pattern.size());
            if (match != nullptr) {
                return address + (static_cast<const u8*>(match) - window.data());
            }
        }
        address += starts;
        bytes -= starts;
    }
    return std::nullopt;
}

}  // namespace glassbox::emu
