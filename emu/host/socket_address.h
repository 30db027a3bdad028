#pragma once

#include <sys/socket.h>

#include "emu/host/socket.h"

// For the code that makes sockets. What throws here throws InputError with the cause alone.
namespace glassbox::emu {

struct SocketAddress {
    sockaddr_storage storage{};
    socklen_t bytes = 0;

    sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

SocketAddress resolve(const Endpoint& endpoint);
// For what a system call returns.
void requireSuccess(int result);
// A run that was killed leaves its Unix socket behind. Any other file stays, and bind() refuses.
void removeStaleSocket(const Endpoint& endpoint);

}  // namespace glassbox::emu
