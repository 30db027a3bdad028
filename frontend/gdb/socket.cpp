#include "frontend/gdb/socket.h"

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

#include "emu/host/comma_list.h"
#include "emu/host/file.h"

namespace glassbox::gdb {

namespace {

void enable(const Socket& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text) {
    const std::vector<std::string> items = emu::splitAtCommas(text);
    for (std::size_t index = 1; index < items.size(); ++index) {  // They say what is true anyway.
        if (const std::string& item = items[index];
            item != "server" && item != "server=on" && item != "nowait" && item != "wait=off") {
            throw emu::InputError(fmt::format("the property {} is not supported", emu::quote(item)));
        }
    }
    const std::string first = items.empty() ? "" : items[0];
    const std::size_t start = first.find(':') + 1;
    if (first.starts_with("unix:") && start < first.size()) {
        return {first.substr(start)};
    }
    const std::size_t colon = first.rfind(':');
    u16 port = 0;
    const auto [end, error] = std::from_chars(first.data() + colon + 1, first.data() + first.size(), port);
    if (!first.starts_with("tcp:") || colon < start || error != std::errc{} || *end != '\0') {
        throw emu::InputError("expected tcp::PORT, tcp:ADDRESS:PORT or unix:PATH");
    }
    std::string host = first.substr(start, colon - start);
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
    return {"", host.empty() ? "127.0.0.1" : host, std::to_string(port)};
}

Socket::~Socket() { close(descriptor_); }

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
    emu::writeAll(descriptor_, {reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
}

Listener::Listener(const Endpoint& endpoint) : endpoint_(endpoint) {
    endpoint.path.empty() ? bindTcp() : bindUnix();
    if (listen(socket_->descriptor(), 1) != 0) {
        fail(std::strerror(errno));
    }
}

Listener::~Listener() {
    if (!endpoint_.path.empty()) {
        unlink(endpoint_.path.c_str());
    }
}

void Listener::fail(const char* cause) const {
    throw emu::InputError(fmt::format("cannot wait for gdb on {}: {}", emu::quote(name()), cause));
}

void Listener::bindUnix() {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (endpoint_.path.size() >= sizeof address.sun_path) {
        fail("the path is too long for a socket");
    }
    endpoint_.path.copy(address.sun_path, endpoint_.path.size());
    // A run that was killed leaves its socket behind. Any other file stays, and bind() refuses.
    if (struct stat status{}; lstat(address.sun_path, &status) == 0 && S_ISSOCK(status.st_mode)) {
        unlink(address.sun_path);
    }
    socket_ = std::make_unique<Socket>(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (bind(socket_->descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        fail(std::strerror(errno));
    }
}

void Listener::bindTcp() {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(endpoint_.host.c_str(), endpoint_.port.c_str(), &hints, &found);
        error != 0) {
        fail(gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{found, freeaddrinfo};
    socket_ = std::make_unique<Socket>(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    enable(*socket_, SOL_SOCKET, SO_REUSEADDR);
    if (bind(socket_->descriptor(), found->ai_addr, found->ai_addrlen) != 0) {
        fail(std::strerror(errno));
    }
    // Port 0 leaves the choice to the host.
    std::array<char, NI_MAXSERV> port{};
    getsockname(socket_->descriptor(), found->ai_addr, &found->ai_addrlen);
    getnameinfo(found->ai_addr, found->ai_addrlen, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
    endpoint_.port = port.data();
}

std::string Listener::name() const {
    const bool isIpv6 = endpoint_.host.find(':') != std::string::npos;
    return endpoint_.path.empty()
               ? (isIpv6 ? "[" + endpoint_.host + "]" : endpoint_.host) + ":" + endpoint_.port
               : endpoint_.path;
}

std::unique_ptr<Socket> Listener::accept(std::chrono::milliseconds patience) const {
    const int descriptor =
        socket_->awaitInput(patience) ? accept4(socket_->descriptor(), nullptr, nullptr, SOCK_CLOEXEC) : -1;
    if (descriptor < 0) {
        return nullptr;
    }
    auto peer = std::make_unique<Socket>(descriptor);
    enable(*peer, IPPROTO_TCP, TCP_NODELAY);
    return peer;
}

}  // namespace glassbox::gdb
