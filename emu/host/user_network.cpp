#include "emu/host/user_network.h"

#include <fmt/core.h>
#include <libslirp.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/host/network_fence.h"
#include "emu/host/pacer.h"

namespace glassbox::emu {

namespace {

// What a card has not taken. TCP keeps within the guest's window, so only other traffic is ever dropped.
constexpr std::size_t kMostHeldFrames = 8192;
// What libslirp asks for while none of its time-outs runs.
constexpr std::chrono::seconds kPatienceAtRest{1};

constexpr std::array<std::pair<int, short>, 5> kEvents{{{SLIRP_POLL_IN, POLLIN},
                                                        {SLIRP_POLL_OUT, POLLOUT},
                                                        {SLIRP_POLL_PRI, POLLPRI},
                                                        {SLIRP_POLL_ERR, POLLERR},
                                                        {SLIRP_POLL_HUP, POLLHUP}}};

int addSocket(int descriptor, int wanted, void* list) {
    auto& sockets = *static_cast<std::vector<pollfd>*>(list);
    pollfd& added = sockets.emplace_back(pollfd{descriptor});
    for (const auto& [theirs, ours] : kEvents) {
        added.events |= (wanted & theirs) != 0 ? ours : 0;
    }
    return static_cast<int>(sockets.size()) - 1;
}

int eventsOf(int index, void* list) {
    int events = 0;
    for (const auto& [theirs, ours] : kEvents) {
        events |= (static_cast<std::vector<pollfd>*>(list)->at(index).revents & ours) != 0 ? theirs : 0;
    }
    return events;
}

in_addr toAddress(u32 number) { return {htonl(number)}; }

in6_addr siteLocal(u8 last) {
    in6_addr address{};
    std::ranges::copy(kIpv6Network, address.s6_addr);
    address.s6_addr[15] = last;
    return address;
}

SlirpConfig configFor(const NetworkSpec& spec) {
    const auto ifGiven = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
    return {.version = 1,
            .restricted = spec.isRestricted || spec.fence == NetworkSpec::Fence::Everything,
            .in_enabled = spec.hasIpv4,
            .vnetwork = toAddress(spec.network),
            .vnetmask = toAddress(spec.mask),
            .vhost = toAddress(spec.host),
            .in6_enabled = spec.hasIpv6,
            .vprefix_addr6 = siteLocal(0),
            .vprefix_len = 64,
            .vhost6 = siteLocal(kIpv6Router),
            .vhostname = ifGiven(spec.hostName),
            .tftp_path = ifGiven(spec.tftpFolder),
            .bootfile = ifGiven(spec.bootFile),
            .vdhcp_start = toAddress(spec.firstLease),
            .vnameserver = toAddress(spec.nameServer),
            .vnameserver6 = siteLocal(kIpv6NameServer),
            .vdomainname = ifGiven(spec.domainName),
            .disable_host_loopback = spec.fence != NetworkSpec::Fence::None};
}

}  // namespace

const SlirpCb& UserNetwork::callbacks() {
    static constexpr SlirpCb kCallbacks{
        .send_packet = [](const void* data, std::size_t bytes, void* self) -> ssize_t {
            auto& frames = static_cast<UserNetwork*>(self)->arrived_;
            if (const auto* first = static_cast<const u8*>(data); frames.size() < kMostHeldFrames) {
                frames.emplace_back(first, first + bytes).resize(std::max(bytes, kShortestFrame));
            }
            return static_cast<ssize_t>(bytes);
        },
        .guest_error = [](const char*, void*) {},
        .clock_get_ns = [](void*) -> int64_t { return hostClock().count(); },
        .timer_new = [](SlirpTimerCb ring, void* argument, void* self) -> void* {
            return &static_cast<UserNetwork*>(self)->alarms_.emplace_back(Alarm{ring, argument});
        },
        .timer_free = [](void* alarm, void*) { static_cast<Alarm*>(alarm)->due = kNever; },
        .timer_mod = [](void* alarm, int64_t due,
                        void*) { static_cast<Alarm*>(alarm)->due = std::chrono::milliseconds{due}; },
        .register_poll_fd = [](int, void*) {},
        .unregister_poll_fd = [](int, void*) {},
        .notify = [](void*) {},
    };
    return kCallbacks;
}

UserNetwork::UserNetwork(const NetworkSpec& spec, Channel channel, std::function<void()> onFence)
    : spec_(spec), channel_(channel), onFence_(std::move(onFence)), slirp_(nullptr, slirp_cleanup) {
    const SlirpConfig config = configFor(spec);
    slirp_.reset(slirp_new(&config, &callbacks(), this));
    if (!slirp_) {
        throw InputError("libslirp does not take these settings for a network");
    }
    for (const NetworkSpec::Forward& rule : spec.forwards) {
        forward(rule);
    }
    for (const NetworkSpec::Service& rule : spec_.services) {
        offer(rule);
    }
}

void UserNetwork::offer(const NetworkSpec::Service& rule) {
    const auto write = [](const void* data, std::size_t bytes, void* stream) -> ssize_t {
        for (const u8 byte : std::span{static_cast<const u8*>(data), bytes}) {
            static_cast<CharStream*>(stream)->put(byte);
        }
        return static_cast<ssize_t>(bytes);
    };
    in_addr address = toAddress(rule.address);
    if (rule.command.empty()) {
        streams_.push_back({rule, openStream("guestfwd file", rule.stream)});
    }
    if ((rule.command.empty()
             ? slirp_add_guestfwd(slirp_.get(), write, streams_.back().stream.get(), &address, rule.port)
             : slirp_add_exec(slirp_.get(), rule.command.c_str(), &address, rule.port)) != 0) {
        throw InputError(fmt::format("guestfwd: port {} of that address is taken", rule.port));
    }
}

std::size_t UserNetwork::roomFor(const ServiceStream& service) const {
    return std::min(service.unread.size(),
                    slirp_socket_can_recv(slirp_.get(), toAddress(service.rule.address), service.rule.port));
}

void UserNetwork::exchange(ServiceStream& service) {
    service.stream->flush();
    if (pollfd input{service.stream->inputDescriptor(), POLLIN};
        service.unread.empty() && poll(&input, 1, 0) > 0) {
        service.unread = service.stream->receive();
    }
    if (const auto bytes = static_cast<int>(roomFor(service)); bytes != 0) {
        slirp_socket_recv(slirp_.get(), toAddress(service.rule.address), service.rule.port,
                          service.unread.data(), bytes);
        service.unread.erase(service.unread.begin(), service.unread.begin() + bytes);
    }
}

void UserNetwork::forward(const NetworkSpec::Forward& rule) {
    const in_addr host = toAddress(rule.hostAddress);
    if (slirp_add_hostfwd(slirp_.get(), rule.isUdp, host, rule.hostPort, toAddress(rule.guestAddress),
                          rule.guestPort) != 0) {
        const char* cause = std::strerror(errno);
        std::array<char, INET_ADDRSTRLEN> text{};
        throw InputError(fmt::format("hostfwd: cannot listen on {}:{}: {}",
                                     inet_ntop(AF_INET, &host, text.data(), text.size()), rule.hostPort,
                                     cause));
    }
}

// libslirp refuses to stand in for the loopback, which tells the guest at once. It does not look out for the
// loopback's own addresses.
bool UserNetwork::mayPass(std::span<const u8> frame) {
    if (spec_.fence == NetworkSpec::Fence::None) {
        return true;
    }
    const Destination destination = destinationOf(frame, spec_);
    const bool isFenced =
        spec_.fence == NetworkSpec::Fence::Everything
            ? destination != Destination::Router
            : destination == Destination::LoopbackByRouter || destination == Destination::Loopback;
    if (isFenced && onFence_) {
        std::exchange(onFence_, {})();
    }
    return destination != Destination::Loopback;
}

void UserNetwork::send(std::span<const u8> frame) {
    hasHeardGuest_ = true;
    if (mayPass(frame)) {
        slirp_input(slirp_.get(), frame.data(), static_cast<int>(frame.size()));
    }
}

Nanoseconds UserNetwork::gatherSockets() {
    uint32_t milliseconds = UINT32_MAX;
    sockets_.clear();
    slirp_pollfds_fill(slirp_.get(), &milliseconds, addSocket, &sockets_);
    return std::chrono::milliseconds{milliseconds};
}

bool UserNetwork::canDeliver(const InputQueue& inputs) const {
    return !arrived_.empty() && inputs.waiting(channel_) < kMostWaitingBytes;
}

// Alarms send router advertisements. A guest that leaves the network alone gets none, so that its run
// repeats.
Nanoseconds UserNetwork::timeUntil(const Alarm& alarm) const {
    return hasHeardGuest_ && alarm.due != kNever ? std::max(alarm.due - hostClock(), Nanoseconds{0}) : kNever;
}

// At rest, libslirp's time-out would only cut up the guest's waits, which then do not repeat.
Nanoseconds UserNetwork::prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) {
    Nanoseconds patience = gatherSockets();
    descriptors.insert(descriptors.end(), sockets_.begin(), sockets_.end());
    if (sockets_.empty() && patience >= kPatienceAtRest) {
        patience = kNever;
    }
    for (const Alarm& alarm : alarms_) {
        patience = std::min(patience, timeUntil(alarm));
    }
    for (const ServiceStream& service : streams_) {
        service.stream->flush();
        if (service.unread.empty()) {
            descriptors.push_back({service.stream->inputDescriptor(), POLLIN});
        } else if (roomFor(service) != 0) {
            patience = Nanoseconds{0};
        }
    }
    return canDeliver(inputs) ? Nanoseconds{0} : patience;
}

void UserNetwork::exchange(InputQueue& inputs) {
    for (ServiceStream& service : streams_) {
        if (!hasBegun_) {
            service.stream->begin();
        }
        exchange(service);
    }
    hasBegun_ = true;
    gatherSockets();
    const bool hasFailed = !sockets_.empty() && poll(sockets_.data(), sockets_.size(), 0) < 0;
    slirp_pollfds_poll(slirp_.get(), hasFailed, eventsOf, &sockets_);
    for (Alarm& alarm : alarms_) {
        if (timeUntil(alarm) == Nanoseconds{0}) {
            alarm.due = kNever;
            alarm.ring(alarm.argument);
        }
    }
    while (canDeliver(inputs)) {
        const std::vector<u8> frame = std::move(arrived_.front());
        arrived_.pop_front();
        inputs.pushPacket(channel_, frame);
    }
}

}  // namespace glassbox::emu
