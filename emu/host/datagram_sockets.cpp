#include "emu/host/datagram_sockets.h"

#include <fmt/core.h>
#include <netinet/in.h>

#include <cstring>

#include "emu/base/input_error.h"
#include "emu/host/socket_address.h"

namespace glassbox::emu {

namespace {

int makeSocket(const SocketAddress& address) {
    const int descriptor = socket(address.storage.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int room = 4 << 20;  // For a burst, while the guest is busy. The host grants as much as it allows.
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
    return descriptor;
}

void setOption(int descriptor, int level, int name, const auto& value) {
    requireSuccess(setsockopt(descriptor, level, name, &value, sizeof value));
}

sockaddr_in asIpv4(const SocketAddress& address) {
    sockaddr_in ipv4{};
    std::memcpy(&ipv4, &address.storage, sizeof ipv4);
    return ipv4;
}

class DatagramPort final : public FramePort {
public:
    DatagramPort(const Endpoint& local, const SocketAddress& remote)
        : FramePort(makeSocket(remote)), remote_(remote) {
        SocketAddress address = resolve(local);
        removeStaleSocket(local);
        requireSuccess(bind(descriptor(), address.get(), address.bytes));
        path_ = local.path;
    }
    ~DatagramPort() override { unlink(path_.c_str()); }

    bool send(std::span<const u8> frame) override {
        return sendto(descriptor(), frame.data(), frame.size(), 0, remote_.get(), remote_.bytes) >= 0;
    }

private:
    SocketAddress remote_;
    std::string path_;
};

// It sends from a port of its own, by which it knows its own frames when the host loops them back.
class GroupPort final : public FramePort {
public:
    GroupPort(const Endpoint& local, SocketAddress group)
        : FramePort(makeSocket(group)), sender_(makeSocket(group)) {
        const in_addr interface = local.host.empty() ? in_addr{} : asIpv4(resolve(local)).sin_addr;
        setOption(descriptor(), SOL_SOCKET, SO_REUSEADDR, 1);
        requireSuccess(bind(descriptor(), group.get(), group.bytes));
        setOption(descriptor(), IPPROTO_IP, IP_ADD_MEMBERSHIP, ip_mreq{asIpv4(group).sin_addr, interface});
        setOption(sender_.descriptor(), IPPROTO_IP, IP_MULTICAST_IF, interface);
        requireSuccess(connect(sender_.descriptor(), group.get(), group.bytes));
        SocketAddress own{.bytes = sizeof(sockaddr_storage)};
        getsockname(sender_.descriptor(), own.get(), &own.bytes);
        own_ = asIpv4(own);
    }

    bool send(std::span<const u8> frame) override { return sender_.send(frame); }

    ssize_t receive(std::span<u8> buffer) override {
        SocketAddress source{.bytes = sizeof(sockaddr_storage)};
        const ssize_t bytes =
            recvfrom(descriptor(), buffer.data(), buffer.size(), 0, source.get(), &source.bytes);
        const sockaddr_in from = asIpv4(source);
        const bool isOwn = from.sin_port == own_.sin_port && from.sin_addr.s_addr == own_.sin_addr.s_addr;
        return bytes > 0 && isOwn ? 0 : bytes;
    }

private:
    FramePort sender_;
    sockaddr_in own_{};
};

}  // namespace

std::unique_ptr<FramePort> openDatagrams(const Endpoint& local, const Endpoint& remote) {
    try {
        const SocketAddress address = resolve(remote);
        if (address.storage.ss_family == AF_INET && IN_MULTICAST(ntohl(asIpv4(address).sin_addr.s_addr))) {
            return std::make_unique<GroupPort>(local, address);
        }
        if (local.path.empty() && local.host.empty()) {
            throw InputError("it is no multicast group, so a local address and port are needed");
        }
        return std::make_unique<DatagramPort>(local, address);
    } catch (const InputError& cause) {
        throw InputError(
            fmt::format("cannot exchange frames with {}: {}", quote(remote.name()), cause.what()));
    }
}

}  // namespace glassbox::emu
