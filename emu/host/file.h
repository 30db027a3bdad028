#pragma once

#include <span>
#include <string>
#include <vector>

#include "emu/base/input_error.h"
#include "ir/integers.h"

struct gzFile_s;

namespace glassbox::emu {

// An open host file. Each failure is an InputError that begins with the file's role and path.
class File {
public:
    // Write is Create without emptying the file.
    enum class Mode : u8 { Read, Write, Create, Append };

    // `role` is what the file is to the user, such as "kernel".
    File(std::string_view role, const std::string& path, Mode mode = Mode::Read);
    // Takes over a descriptor that stands for that file.
    File(std::string_view role, const std::string& path, int descriptor);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    int descriptor() const { return descriptor_; }
    // Only a regular file has one.
    u64 size() const;
    void readAt(u64 offset, std::span<u8> into) const;
    std::vector<u8> contents() const;
    void write(std::span<const u8> bytes) const;
    // If it is a regular file.
    void empty() const;
    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::string label_;
    int descriptor_;
};

// Reads a file from its start, unpacking it if it is gzipped.
class Unpacker {
public:
    explicit Unpacker(const File& file);
    Unpacker(const Unpacker&) = delete;
    Unpacker& operator=(const Unpacker&) = delete;
    ~Unpacker();

    bool isCompressed() const;
    // Returns the number of bytes read, which falls short only at the end of the data.
    std::size_t read(std::span<u8> into);

private:
    const File& file_;
    gzFile_s* stream_;
};

// Waits for room for as long as it takes. Returns false, with errno set, if the descriptor fails.
bool writeAll(int descriptor, std::span<const u8> bytes);

}  // namespace glassbox::emu
