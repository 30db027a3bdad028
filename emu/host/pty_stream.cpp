#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>

#include "emu/host/char_stream.h"
#include "emu/host/file.h"

namespace glassbox::emu {

namespace {

// A pseudo-terminal. While no program has it open, output is dropped.
class PtyStream final : public CharStream {
public:
    PtyStream() {
        std::array<char, 64> name{};
        termios settings{};
        const int master = master_.descriptor();
        if (grantpt(master) != 0 || unlockpt(master) != 0 ||
            ptsname_r(master, name.data(), name.size()) != 0) {
            master_.fail("it has no other end");
        }
        name_ = name.data();
        const File farEnd{"pseudo-terminal", name_, open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC)};
        tcgetattr(farEnd.descriptor(), &settings);
        cfmakeraw(&settings);
        tcsetattr(farEnd.descriptor(), TCSANOW, &settings);
        constexpr timespec kPeriod{0, 50'000'000};
        constexpr itimerspec kTicks{kPeriod, kPeriod};
        timerfd_settime(ticks_.descriptor(), 0, &kTicks, nullptr);
    }

    std::string address() const override { return name_; }
    // pty(7): the master has no event for being opened, and reports a hang-up until it is.
    int inputDescriptor() const override { return (isOpen_ ? master_ : ticks_).descriptor(); }

    std::vector<u8> receive() override {
        std::array<u8, 4096> buffer{};
        while (read(ticks_.descriptor(), buffer.data(), sizeof(u64)) > 0) {
        }
        const ssize_t count = read(master_.descriptor(), buffer.data(), buffer.size());
        isOpen_ = count > 0 || errno == EAGAIN;
        return {buffer.begin(), buffer.begin() + std::max<ssize_t>(count, 0)};
    }

private:
    void send(const std::vector<u8>& bytes) override {
        for (std::span rest{bytes}; !rest.empty();) {
            pollfd room{master_.descriptor(), POLLOUT};
            if (poll(&room, 1, -1) > 0 && (room.revents & (POLLHUP | POLLERR)) != 0) {
                return;
            }
            rest = rest.subspan(std::max<ssize_t>(write(room.fd, rest.data(), rest.size()), 0));
        }
    }

    File master_{"pseudo-terminal", "/dev/ptmx", posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
    File ticks_{"timer for", "/dev/ptmx", timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    std::string name_;
    bool isOpen_ = false;
};

}  // namespace

std::unique_ptr<CharStream> openPty() { return std::make_unique<PtyStream>(); }

}  // namespace glassbox::emu
