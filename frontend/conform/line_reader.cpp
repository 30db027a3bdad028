#include "frontend/conform/line_reader.h"

#include <fmt/core.h>

#include <utility>

namespace glassbox::conform {

void LineReader::fail(std::string_view cause) const {
    file_.fail(fmt::format("line {}: {}", lineNumber_, cause));
}

bool LineReader::refill() {
    std::vector<u8> chunk(1 << 16);
    chunk.resize(unpacker_.read(chunk));
    buffer_.erase(0, std::exchange(consumed_, 0));
    buffer_.append(chunk.begin(), chunk.end());
    return !chunk.empty();
}

std::optional<std::string_view> LineReader::next() {
    while (consumed_ < buffer_.size() || refill()) {
        ++lineNumber_;
        const auto length = [this] {
            return std::min(buffer_.find('\n', consumed_), buffer_.size()) - consumed_;
        };
        while (consumed_ + length() == buffer_.size() && length() <= kMaxLineBytes && refill()) {
        }
        std::string_view line = std::string_view(buffer_).substr(consumed_, length());
        if (line.size() > kMaxLineBytes) {
            fail(fmt::format("longer than the limit of {} MiB", kMaxLineBytes >> 20));
        }
        consumed_ = std::min(consumed_ + line.size() + 1, buffer_.size());
        if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf"; line.starts_with(kByteOrderMark)) {
            line.remove_prefix(kByteOrderMark.size());
        }
        if (line.find_first_not_of(" \t\r") != std::string_view::npos) {
            return line;
        }
    }
    return std::nullopt;
}

}  // namespace glassbox::conform
