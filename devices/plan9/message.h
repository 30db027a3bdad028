#pragma once

#include <string>
#include <utility>

#include "devices/bytes.h"
#include "emu/io/folder.h"

// 9P2000.L, as the diod project's protocol.md defines it over Plan 9's intro(5).
namespace glassbox::devices::plan9 {

inline constexpr u64 kQidBytes = 13;

// Takes the fields of a message in order. One that is missing throws EPROTO.
class Reader {
public:
    explicit Reader(std::span<const u8> bytes) : rest_(bytes) {}

    std::span<const u8> bytes(u64 count) {
        if (count > rest_.size()) {
            emu::throwErrno(EPROTO);
        }
        return std::exchange(rest_, rest_.subspan(count)).first(count);
    }
    bool isAtEnd() const { return rest_.empty(); }
    std::span<const u8> rest() { return bytes(rest_.size()); }
    u64 number(unsigned width) { return littleEndian(bytes(width), 0, width); }
    std::string text() {
        const std::span letters = bytes(number(2));
        return {letters.begin(), letters.end()};
    }

private:
    std::span<const u8> rest_;
};

inline Bytes& addText(Bytes& message, std::string_view text) { return message.le(2, text.size()).text(text); }

}  // namespace glassbox::devices::plan9
