#include "frontend/conform/input.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "emu/debug/text.h"

namespace glassbox::conform {

std::string_view Input::peek(std::size_t bytes) {
    constexpr std::size_t kLeastRead = 1 << 16;
    if (buffer_.size() - consumed_ < bytes) {
        buffer_.erase(0, std::exchange(consumed_, 0));
        const std::size_t held = buffer_.size();
        buffer_.resize(std::max(bytes, held + kLeastRead));
        buffer_.resize(held + unpacker_.read({reinterpret_cast<u8*>(&buffer_[held]), buffer_.size() - held}));
    }
    return std::string_view{buffer_}.substr(consumed_);
}

void Input::skip(std::size_t bytes) {
    consumed_ += bytes;
    offset_ += bytes;
}

std::optional<std::string_view> Input::nextLine() {
    for (std::string_view text = peek(); !text.empty(); text = peek()) {
        ++lineNumber_;
        // It takes the byte after a CR to tell where the next line starts.
        for (std::size_t seen = 0;
             text.find_first_of("\r\n") >= text.size() - 1 && seen < text.size() && seen <= kMaxLineBytes;) {
            seen = text.size();
            text = peek(seen + 1);
        }
        std::string_view rest = text;
        const std::string_view line = emu::takeLine(rest);
        if (line.size() > kMaxLineBytes) {
            failAtLine(fmt::format("longer than the limit of {} MiB", kMaxLineBytes >> 20));
        }
        skip(text.size() - rest.size());
        if (!emu::trimmed(line).empty()) {
            return emu::trimmed(line);
        }
    }
    return std::nullopt;
}

double Input::progress() const {
    struct stat status {};
    fstat(file_.descriptor(), &status);
    return status.st_size == 0 ? 0
                               : static_cast<double>(lseek(file_.descriptor(), 0, SEEK_CUR)) / status.st_size;
}

void Input::failAt(std::string_view unit, u64 place, std::string_view cause) const {
    fail(fmt::format("{} {}: {}", unit, place, cause));
}

ir::Bits parseHex(std::string_view digits) {
    if (digits.size() > 2 * sizeof(ir::Bits)) {
        throw emu::InputError("has too many digits");
    }
    ir::Bits number;
    unsigned place = digits.size();
    for (const char& digit : digits) {
        u8 value = 0;
        if (std::from_chars(&digit, &digit + 1, value, 16).ec != std::errc{}) {
            throw emu::InputError(fmt::format("has {}, which is not a hex digit", emu::quote({&digit, 1})));
        }
        number.setLane(4, --place, value);
    }
    return number;
}

}  // namespace glassbox::conform
