#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

namespace glassbox::emu {

struct Endpoint {
    std::string path;  // Of a Unix socket. With none, it is TCP.
    std::string host;
    std::string port;

    // QEMU's tcp:[HOST]:PORT or unix:PATH. With no host it is loopback. Throws InputError.
    static Endpoint parse(std::string_view text);
    // As gdb's `target remote` takes it.
    std::string name() const;
};

class Socket {
public:
    explicit Socket(int descriptor) : descriptor_(descriptor) {}
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    // Throws InputError.
    static std::unique_ptr<Socket> connect(const Endpoint& endpoint);

    int descriptor() const { return descriptor_; }
    bool awaitInput(std::chrono::milliseconds patience) const;
    // What has arrived, which is nothing once the peer has gone.
    std::string receive() const;
    // A peer that has gone shows in the next receive().
    void send(std::string_view bytes) const;

private:
    int descriptor_;
};

class Listener {
public:
    // `caller` is who is awaited, for messages. Throws InputError.
    Listener(std::string_view caller, const Endpoint& endpoint);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    std::string name() const { return endpoint_.name(); }
    int descriptor() const { return socket_->descriptor(); }
    // Null if nobody calls.
    std::unique_ptr<Socket> accept(std::chrono::milliseconds patience) const;

private:
    Endpoint endpoint_;
    std::unique_ptr<Socket> socket_;
};

}  // namespace glassbox::emu
