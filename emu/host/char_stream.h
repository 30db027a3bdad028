#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emu/char_sink.h"

namespace glassbox::emu {

// The host's end of a serial line. This base class drops all output and has no input.
class CharStream : public CharSink {
public:
    static constexpr int kNoInput = -1;

    void put(u8 byte) final { output_.push_back(byte); }
    // Writes out what was put. Waits while the destination is full, and throws InputError if it fails.
    void flush();

    // The descriptor to wait on, or kNoInput once input has ended.
    virtual int inputDescriptor() const { return kNoInput; }
    // The guest's share of what has arrived. Call it only when the descriptor is readable.
    virtual std::vector<u8> receive() { return {}; }
    virtual bool wantsToQuit() const { return false; }

private:
    virtual void send(const std::vector<u8>&) {}

    std::vector<u8> output_;
};

struct StreamSpec {
    enum class Kind : u8 {
        Null,
        File,
        Stdio,             // Ctrl-C ends the emulator.
        StdioWithEscapes,  // Ctrl-C goes to the guest, and Ctrl-A starts a command to the emulator.
        Stdout,            // Output only, as is the next.
        Stderr,
    };
    Kind kind = Kind::Null;
    std::string path;

    bool isStdio() const { return kind == Kind::Stdio || kind == Kind::StdioWithEscapes; }
    bool usesStdout() const { return isStdio() || kind == Kind::Stdout; }
};

// `role` names a file in messages.
std::unique_ptr<CharStream> openStream(std::string_view role, const StreamSpec& spec);

}  // namespace glassbox::emu
