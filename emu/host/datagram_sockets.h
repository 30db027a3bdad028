#pragma once

#include <unistd.h>

#include <span>

#include "emu/host/socket.h"
#include "ir/integers.h"

namespace glassbox::emu {

// A descriptor that never blocks, of which each read and each write is one frame.
class FramePort {
public:
    explicit FramePort(int descriptor) : socket_(descriptor) {}
    virtual ~FramePort() = default;

    int descriptor() const { return socket_.descriptor(); }
    // As read() does. A frame that is to be passed over has no bytes.
    virtual ssize_t receive(std::span<u8> buffer) { return read(descriptor(), buffer.data(), buffer.size()); }
    // Returns whether it has gone out.
    virtual bool send(std::span<const u8> frame) {
        return write(descriptor(), frame.data(), frame.size()) >= 0;
    }

private:
    Socket socket_;
};

// UDP, or Unix datagrams. If `remote` is an IPv4 multicast group, it joins that group, on the interface with
// the local address if there is one. Throws InputError.
std::unique_ptr<FramePort> openDatagrams(const Endpoint& local, const Endpoint& remote);

}  // namespace glassbox::emu
