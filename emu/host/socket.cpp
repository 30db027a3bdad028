#include "emu/host/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstring>

#include "emu/host/file.h"
#include "emu/host/socket_address.h"

namespace glassbox::emu {

namespace {

void enable(const Socket& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

std::unique_ptr<Socket> makeSocket(const SocketAddress& address) {
    return std::make_unique<Socket>(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

constexpr std::string_view kInherited = "/dev/fd/";

// A socket that our parent has connected for us.
std::unique_ptr<Socket> inherit(std::string_view number) {
    int descriptor = -1;
    const bool isNumber = std::from_chars(number.begin(), number.end(), descriptor).ptr == number.end();
    if (struct stat status{}; !isNumber || fstat(descriptor, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        throw InputError("it is not an open socket");
    }
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) & ~O_NONBLOCK);
    return std::make_unique<Socket>(descriptor);
}

}  // namespace

SocketAddress resolve(const Endpoint& endpoint) {
    SocketAddress address;
    if (!endpoint.path.empty()) {
        sockaddr_un local{.sun_family = AF_UNIX};
        if (endpoint.path.size() >= sizeof local.sun_path) {
            throw InputError("the path is too long for a socket");
        }
        endpoint.path.copy(local.sun_path, endpoint.path.size());
        std::memcpy(&address.storage, &local, address.bytes = sizeof local);
        return address;
    }
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &hints, &found);
        error != 0) {
        throw InputError(gai_strerror(error));
    }
    std::memcpy(&address.storage, found->ai_addr, address.bytes = found->ai_addrlen);
    freeaddrinfo(found);
    return address;
}

void requireSuccess(int result) {
    if (result != 0) {
        throw InputError(std::strerror(errno));
    }
}

void removeStaleSocket(const Endpoint& endpoint) {
    if (struct stat status{}; lstat(endpoint.path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
        unlink(endpoint.path.c_str());
    }
}

Endpoint Endpoint::parse(std::string_view text) {
    const std::size_t start = text.find(':') + 1, colon = text.rfind(':');
    if (text.starts_with("unix:") && start < text.size()) {
        return {std::string(text.substr(start))};
    }
    u16 port = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + (colon + 1), last, port);
    if (!text.starts_with("tcp:") || colon < start || error != std::errc{} || end != last) {
        throw InputError("expected tcp::PORT, tcp:ADDRESS:PORT or unix:PATH");
    }
    std::string host{text.substr(start, colon - start)};
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
    return {"", host.empty() ? "127.0.0.1" : host, std::to_string(port)};
}

std::string Endpoint::name() const {
    const bool isIpv6 = host.find(':') != std::string::npos;
    return path.empty() ? (isIpv6 ? "[" + host + "]" : host) + ":" + port : path;
}

Socket::~Socket() { close(descriptor_); }

std::unique_ptr<Socket> Socket::connect(const Endpoint& endpoint) {
    try {
        if (endpoint.path.starts_with(kInherited)) {
            return inherit(std::string_view{endpoint.path}.substr(kInherited.size()));
        }
        SocketAddress address = resolve(endpoint);
        std::unique_ptr<Socket> peer = makeSocket(address);
        requireSuccess(::connect(peer->descriptor(), address.get(), address.bytes));
        enable(*peer, IPPROTO_TCP, TCP_NODELAY);
        return peer;
    } catch (const InputError& cause) {
        throw InputError(fmt::format("cannot connect to {}: {}", quote(endpoint.name()), cause.what()));
    }
}

bool Socket::awaitInput(std::chrono::milliseconds patience) const {
    pollfd input{descriptor_, POLLIN};
    return poll(&input, 1, static_cast<int>(patience.count())) > 0;
}

std::string Socket::receive() const {
    std::array<char, 4096> buffer;
    return {buffer.data(),
            static_cast<std::size_t>(std::max<ssize_t>(read(descriptor_, buffer.data(), buffer.size()), 0))};
}

void Socket::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        // A caller that has gone must not end a program that uses the library.
        const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return;
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

Listener::Listener(std::string_view caller, const Endpoint& endpoint) : endpoint_(endpoint) {
    try {
        SocketAddress address = resolve(endpoint);
        removeStaleSocket(endpoint);
        socket_ = makeSocket(address);
        enable(*socket_, SOL_SOCKET, SO_REUSEADDR);
        requireSuccess(bind(descriptor(), address.get(), address.bytes));
        requireSuccess(listen(descriptor(), 1));
        if (endpoint.path.empty()) {  // Port 0 leaves the choice to the host.
            std::array<char, NI_MAXSERV> port{};
            getsockname(descriptor(), address.get(), &address.bytes);
            getnameinfo(address.get(), address.bytes, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
            endpoint_.port = port.data();
        }
    } catch (const InputError& cause) {
        throw InputError(fmt::format("cannot wait for {} on {}: {}", caller, quote(name()), cause.what()));
    }
}

Listener::~Listener() {
    if (!endpoint_.path.empty()) {
        unlink(endpoint_.path.c_str());
    }
}

std::unique_ptr<Socket> Listener::accept(std::chrono::milliseconds patience) const {
    const int caller =
        socket_->awaitInput(patience) ? accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC) : -1;
    if (caller < 0) {
        return nullptr;
    }
    auto peer = std::make_unique<Socket>(caller);
    enable(*peer, IPPROTO_TCP, TCP_NODELAY);
    return peer;
}

}  // namespace glassbox::emu
