#include "emu/host/char_stream.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "emu/host/file.h"
#include "emu/host/raw_terminal.h"

namespace glassbox::emu {

namespace {

class FileStream final : public CharStream {
public:
    FileStream(std::string_view role, const std::string& path) : file_(role, path, File::Mode::Create) {}

private:
    void send(const std::vector<u8>& bytes) override { file_.write(bytes); }

    File file_;
};

class StandardStream : public CharStream {
public:
    explicit StandardStream(int descriptor) : descriptor_(descriptor) {}

protected:
    void send(const std::vector<u8>& bytes) final {
        if (!writeAll(descriptor_, bytes)) {
            throw InputError(fmt::format("standard {}: {}", descriptor_ == STDOUT_FILENO ? "output" : "error",
                                         std::strerror(errno)));
        }
    }

private:
    int descriptor_;
};

class StdioStream final : public StandardStream {
public:
    explicit StdioStream(bool hasEscapes)
        : StandardStream(STDOUT_FILENO),
          terminal_(hasEscapes ? RawTerminal::SignalKeys::Off : RawTerminal::SignalKeys::On),
          hasEscapes_(hasEscapes) {}

    int inputDescriptor() const override { return ended_ ? kNoInput : STDIN_FILENO; }
    bool wantsToQuit() const override { return quit_; }

    std::vector<u8> receive() override {
        std::array<u8, 4096> buffer{};
        const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
        ended_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
        std::vector<u8> forGuest;
        for (ssize_t index = 0; index < count; ++index) {
            if (!hasEscapes_ || !interpret(buffer[index])) {
                forGuest.push_back(buffer[index]);
            }
        }
        return forGuest;
    }

private:
    static constexpr u8 kEscapeKey = 0x01;  // Ctrl-A
    static constexpr std::string_view kHelp =
        "\r\n"
        "C-a h    print this help\r\n"
        "C-a x    exit the emulator\r\n"
        "C-a C-a  send C-a to the guest\r\n";

    // Returns whether the key was meant for the emulator.
    bool interpret(u8 key) {
        if (!std::exchange(escaped_, false)) {
            escaped_ = key == kEscapeKey;
            return escaped_;
        }
        if (key == 'x') {
            quit_ = true;
        } else if (key == 'h' || key == '?') {
            send({kHelp.begin(), kHelp.end()});
        }
        return key != kEscapeKey;
    }

    RawTerminal terminal_;
    bool hasEscapes_;
    bool escaped_ = false;
    bool ended_ = false;
    bool quit_ = false;
};

}  // namespace

void CharStream::flush() {
    if (!output_.empty()) {
        send(std::exchange(output_, {}));
    }
}

std::unique_ptr<CharStream> openStream(std::string_view role, const StreamSpec& spec) {
    switch (spec.kind) {
        case StreamSpec::Kind::File: return std::make_unique<FileStream>(role, spec.path);
        case StreamSpec::Kind::Stdio: return std::make_unique<StdioStream>(false);
        case StreamSpec::Kind::StdioWithEscapes: return std::make_unique<StdioStream>(true);
        case StreamSpec::Kind::Stdout: return std::make_unique<StandardStream>(STDOUT_FILENO);
        case StreamSpec::Kind::Stderr: return std::make_unique<StandardStream>(STDERR_FILENO);
        case StreamSpec::Kind::Null: break;
    }
    return std::make_unique<CharStream>();
}

}  // namespace glassbox::emu
