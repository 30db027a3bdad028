#pragma once

#include <sys/types.h>

#include <chrono>

#include "emu/host/socket.h"
#include "frontend/commands/shell.h"
#include "frontend/vnc/keyboard.h"
#include "frontend/vnc/wire.h"

namespace glassbox::frontend::vnc {

// Runs glassbox-vnc, gives it the screen while somebody looks, and passes on its keys and its pointer.
class Server final : public emu::Peer {
public:
    // Throws InputError.
    Server(emu::Endpoint endpoint, std::string title, emu::Machine& machine, Shell& shell);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() override { stop(); }

    emu::Nanoseconds prepareToWait(const emu::InputQueue&, std::vector<pollfd>& descriptors) override;
    void exchange(emu::InputQueue& inputs) override;
    bool mayBringInput() const override { return socket_ != nullptr; }

private:
    void start();
    void stop();
    bool receiveReports();
    void obey(const Report& report);
    void point(u32 x, u32 y, u32 buttons);
    void sendFrame();

    const emu::Endpoint endpoint_;
    const std::string title_;
    emu::Machine& machine_;
    Shell& shell_;
    pid_t child_ = 0;
    std::unique_ptr<emu::Socket> socket_;
    std::string unread_;

    u32 viewers_ = 0;
    bool wantsFrame_ = false;
    std::chrono::steady_clock::time_point nextLook_;
    std::optional<emu::Picture> shown_;
    FrameHeader size_{};

    Keyboard keyboard_;
    std::optional<std::pair<i64, i64>> place_;
};

}  // namespace glassbox::frontend::vnc
