#pragma once

#include "devices/bytes.h"
#include "emu/io/network.h"

// What network cards have in common (IEEE 802.3).
namespace glassbox::devices::ethernet {

inline constexpr u32 kPciClass = 0x02'0000;
inline constexpr std::size_t kTypeOffset = 12, kHeaderBytes = 14, kTagBytes = 4, kCrcBytes = 4;
inline constexpr std::size_t kShortestFrame = 60;
inline constexpr u16 kTagType = 0x8100;

inline bool hasTag(std::span<const u8> frame) { return bigEndian(frame, kTypeOffset, 2) == kTagType; }

enum class Addressee : u8 { Own, Other, Group, All };
Addressee addresseeOf(std::span<const u8> frame, const emu::MacAddress& own);
// Whether its destination's bit is set in a table of 64 bits, which the top of its CRC indexes.
bool isInGroupTable(std::span<const u8> frame, std::span<const u8, 8> table);
// Pads it to the shortest length, and adds its CRC.
void finishAsOnWire(Bytes& frame);
std::string addressText(std::span<const u8> address);

// A card's end of its link. With no link, frames go nowhere and none come.
class Cable {
public:
    // `afterSending` lets the far end answer.
    Cable(emu::InputQueue& inputs, std::optional<emu::NetworkLink> link, std::function<void()> afterSending)
        : inputs_(inputs), link_(link), afterSending_(std::move(afterSending)) {}

    void onArrival(std::function<void()> listener) const;
    // The next that waits.
    std::optional<Bytes> take() const;
    void send(std::span<const u8> frame) const;

private:
    emu::InputQueue& inputs_;
    std::optional<emu::NetworkLink> link_;
    std::function<void()> afterSending_;
};

}  // namespace glassbox::devices::ethernet
