#include "emu/host/tap.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <cstring>

namespace glassbox::emu {

namespace {

constexpr const char* kDevicePath = "/dev/net/tun";

// Returns why it has failed, if it has.
std::optional<std::string> runScript(std::string path, std::string interface) {
    if (path.empty()) {
        return std::nullopt;
    }
    const std::array<char*, 3> arguments{path.data(), interface.data(), nullptr};
    pid_t child = 0;
    if (const int error = posix_spawn(&child, path.c_str(), nullptr, nullptr, arguments.data(), environ);
        error != 0) {
        return std::strerror(error);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0) {
        return std::nullopt;
    }
    return WIFEXITED(status) ? fmt::format("it has exited with status {}", WEXITSTATUS(status))
                             : "it was killed";
}

class Tap final : public FramePort {
public:
    explicit Tap(const WireSpec& spec)
        : FramePort(open(kDevicePath, O_RDWR | O_NONBLOCK | O_CLOEXEC)), downScript_(spec.downScript) {
        if (descriptor() < 0) {
            throw InputError(fmt::format("tap: cannot open {}: {}", kDevicePath, std::strerror(errno)));
        }
        ifreq request{};
        request.ifr_flags = IFF_TAP | IFF_NO_PI;
        spec.interface.copy(request.ifr_name, IFNAMSIZ - 1);
        if (ioctl(descriptor(), TUNSETIFF, &request) != 0) {
            const int error = errno;
            throw InputError(fmt::format(
                "tap: cannot use the interface {}: {}{}", quote(spec.interface), std::strerror(error),
                error == EPERM ? "; have root make it first, with ip tuntap add NAME mode tap user USER"
                               : ""));
        }
        name_ = request.ifr_name;
        if (const std::optional<std::string> cause = runScript(spec.upScript, name_)) {
            throw InputError(fmt::format("tap: the script {} has failed: {}", quote(spec.upScript), *cause));
        }
    }
    ~Tap() override { runScript(downScript_, name_); }

private:
    std::string name_, downScript_;
};

}  // namespace

std::unique_ptr<FramePort> openTap(const WireSpec& spec) { return std::make_unique<Tap>(spec); }

}  // namespace glassbox::emu
