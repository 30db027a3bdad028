#pragma once

#include <list>
#include <memory>

#include "emu/host/wire_network.h"

struct Slirp;
struct SlirpCb;

namespace glassbox::emu {

// A router, made by libslirp, that turns the guest's packets into calls on the host's sockets. It lives in
// the host's time, and is no part of the machine.
class UserNetwork final : public HostNetwork {
public:
    // `onFence` is called when the guest first runs into the spec's fence. Throws InputError.
    UserNetwork(const NetworkSpec& spec, Channel channel, std::function<void()> onFence = {});
    UserNetwork(const UserNetwork&) = delete;
    UserNetwork& operator=(const UserNetwork&) = delete;

    void send(std::span<const u8> frame) override;
    Nanoseconds prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) override;
    void exchange(InputQueue& inputs) override;
    bool mayBringInput() const override {
        return !arrived_.empty() || !sockets_.empty() || !streams_.empty();
    }

private:
    struct Alarm {
        void (*ring)(void*);
        void* argument;
        Nanoseconds due = kNever;
    };

    struct ServiceStream {
        const NetworkSpec::Service& rule;
        std::unique_ptr<CharStream> stream;
        std::vector<u8> unread;  // It waits for the guest to connect, or to make room.
    };

    static const SlirpCb& callbacks();
    void forward(const NetworkSpec::Forward& rule);
    void offer(const NetworkSpec::Service& rule);
    std::size_t roomFor(const ServiceStream& service) const;
    void exchange(ServiceStream& service);
    bool mayPass(std::span<const u8> frame);
    // Returns how long libslirp can be left alone.
    Nanoseconds gatherSockets();
    Nanoseconds timeUntil(const Alarm& alarm) const;
    bool canDeliver(const InputQueue& inputs) const;

    const NetworkSpec spec_;
    const Channel channel_;
    std::function<void()> onFence_;
    std::deque<std::vector<u8>> arrived_;
    std::vector<pollfd> sockets_;
    std::list<Alarm> alarms_;
    std::list<ServiceStream> streams_;
    bool hasHeardGuest_ = false, hasBegun_ = false;
    std::unique_ptr<Slirp, void (*)(Slirp*)> slirp_;
};

}  // namespace glassbox::emu
