#pragma once

#include <optional>

#include "emu/host/file.h"
#include "ir/bits.h"

namespace glassbox::conform {

// A plain or gzipped file, read from start to end. Each view is good until the next call.
class Input {
public:
    static constexpr std::size_t kMaxLineBytes = 1 << 20;

    Input(std::string_view role, const std::string& path) : file_(role, path), unpacker_(file_) {}

    // What comes next: at least `bytes`, unless the file ends first.
    std::string_view peek(std::size_t bytes = 1);
    void skip(std::size_t bytes);
    // The next line that is not blank, without the spaces around it.
    std::optional<std::string_view> nextLine();

    u64 offset() const { return offset_; }
    u64 lineNumber() const { return lineNumber_; }
    // From 0 to 1, or always 0 for a pipe.
    double progress() const;

    // Each throws an InputError that names the file.
    [[noreturn]] void fail(std::string_view cause) const { file_.fail(cause); }
    [[noreturn]] void failAt(std::string_view unit, u64 place, std::string_view cause) const;
    [[noreturn]] void failAtLine(std::string_view cause) const { failAt("line", lineNumber_, cause); }

private:
    emu::File file_;
    emu::Unpacker unpacker_;
    std::string buffer_;
    std::size_t consumed_ = 0;
    u64 offset_ = 0;
    u64 lineNumber_ = 0;
};

// Of at most 256 bits. Throws InputError with the cause alone.
ir::Bits parseHex(std::string_view digits);

}  // namespace glassbox::conform
