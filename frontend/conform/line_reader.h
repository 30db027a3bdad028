#pragma once

#include <optional>

#include "emu/host/file.h"

namespace glassbox::conform {

// The lines of a plain or gzipped text file that are not blank.
class LineReader {
public:
    static constexpr std::size_t kMaxLineBytes = 1 << 20;

    explicit LineReader(const std::string& path) : file_("case file", path), unpacker_(file_) {}

    // Good until the next call.
    std::optional<std::string_view> next();
    u64 lineNumber() const { return lineNumber_; }
    // Throws an InputError that names the file and the line.
    [[noreturn]] void fail(std::string_view cause) const;

private:
    bool refill();

    emu::File file_;
    emu::Unpacker unpacker_;
    std::string buffer_;
    std::size_t consumed_ = 0;
    u64 lineNumber_ = 0;
};

}  // namespace glassbox::conform
