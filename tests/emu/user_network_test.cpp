// libslirp.h: the application sleeps no longer than slirp_pollfds_fill() says, and runs the timers.

#include "emu/host/user_network.h"

#include <catch2/catch.hpp>

#include "devices/bytes.h"

namespace glassbox::test {
namespace {

using namespace std::chrono_literals;
using devices::Bytes;

// It is restricted, so nothing leaves the process.
struct Router {
    static emu::NetworkSpec spec(bool hasIpv6) {
        return {.network = 0x0a00'0200,
                .mask = 0xffff'ff00,
                .host = 0x0a00'0202,
                .nameServer = 0x0a00'0203,
                .firstLease = 0x0a00'020f,
                .isRestricted = true,
                .hasIpv6 = hasIpv6};
    }
    explicit Router(bool hasIpv6) : network(spec(hasIpv6), emu::Channel::Network) {}

    void send(u16 type, const Bytes& payload) {
        network.send(Bytes(6, 0xff).add({2, 0, 0, 0, 0, 1}).be(2, type).add(payload).align(64));
    }
    emu::Nanoseconds patience() {
        std::vector<pollfd> descriptors;
        const emu::Nanoseconds result = network.prepareToWait(inputs, descriptors);
        REQUIRE(descriptors.empty());
        return result;
    }

    emu::InputQueue inputs;
    emu::UserNetwork network;
};

// RFC 4861, 6.2.1: MaxRtrAdvInterval is 600 seconds.
TEST_CASE("a user network wakes for its next advertisement, once the guest has used it") {
    constexpr u16 kExperimental = 0x88b5;
    Router router{true};
    CHECK(router.patience() == emu::kNever);
    router.send(kExperimental, {});
    CHECK((router.patience() > 1s && router.patience() <= 600s));
}

// RFC 791: a datagram's first fragment starts the timer of its reassembly.
TEST_CASE("a user network wakes for a time-out that has no socket") {
    constexpr u16 kIpv4 = 0x0800, kMoreFragments = 0x2000, kChecksum = 0x42c0;
    Router router{false};
    Bytes fragment = Bytes{0x45, 0}.be(2, 28).be(2, 1).be(2, kMoreFragments).add({64, 17}).be(2, kChecksum);
    CHECK(router.patience() == emu::kNever);
    router.send(kIpv4, fragment.add({10, 0, 2, 15, 10, 0, 2, 2}).zeros(8));
    CHECK(router.patience() < 1s);
}

}  // namespace
}  // namespace glassbox::test
