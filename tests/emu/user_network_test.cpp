// libslirp.h: the application sleeps no longer than slirp_pollfds_fill() says, and runs the timers.

#include "emu/host/user_network.h"

#include <arpa/inet.h>

#include <catch2/catch.hpp>

#include "devices/bytes.h"
#include "emu/host/network_fence.h"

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
    explicit Router(bool hasIpv6) : network(spec(hasIpv6), emu::channel::kNetwork[0]) {}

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

emu::Destination destinationOf(const char* address, u8 protocol, u16 port,
                               const emu::NetworkSpec& spec = Router::spec(true)) {
    Bytes frame(12, 0), to(16, 0);
    if (inet_pton(AF_INET6, address, to.data()) == 1) {
        frame.be(2, 0x86dd).add({0x60, 0, 0, 0, 0, 20, protocol, 64}).zeros(16).add(to);
    } else {
        REQUIRE(inet_pton(AF_INET, address, to.data()) == 1);
        to.resize(4);
        frame.be(2, 0x0800).add({0x46}).zeros(8).add({protocol}).zeros(6).add(to).zeros(4);  // With options.
    }
    return emu::destinationOf(frame.be(2, 1024).be(2, port).zeros(16), spec);
}

// RFC 1122, 3.2.1.3, and RFC 4291, 2.5.
TEST_CASE("every way to the host's loopback is known for one") {
    using enum emu::Destination;
    for (const u8 protocol : {IPPROTO_TCP, IPPROTO_UDP}) {
        for (const char* address : {"127.0.0.1", "127.9.9.9", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1"}) {
            CHECK(destinationOf(address, protocol, 53) == Loopback);
        }
        for (const char* address : {"10.0.2.2", "10.0.2.3", "10.0.2.77", "fec0::2", "fec0::3", "fec0::77"}) {
            CHECK(destinationOf(address, protocol, 22) == LoopbackByRouter);
        }
        CHECK(destinationOf("10.0.2.3", protocol, 53) == NameServer);
        CHECK(destinationOf("fec0::3", protocol, 53) == NameServer);
        CHECK(destinationOf("192.0.2.1", protocol, 22) == Outside);
        CHECK(destinationOf("2001:db8::1", protocol, 22) == Outside);
    }
    CHECK(destinationOf("10.0.2.2", IPPROTO_ICMP, 0) == Router);
    CHECK(destinationOf("255.255.255.255", IPPROTO_UDP, 67) == Router);
}

TEST_CASE("a name server outside the network stands for the host's, and opens nothing else") {
    using enum emu::Destination;
    emu::NetworkSpec spec = Router::spec(true);
    spec.nameServer = 0xc000'0235;
    CHECK(destinationOf("192.0.2.53", IPPROTO_UDP, 53, spec) == NameServer);
    CHECK(destinationOf("192.0.2.53", IPPROTO_UDP, 69, spec) == Outside);
    CHECK(destinationOf("192.0.2.53", IPPROTO_TCP, 22, spec) == Outside);
    CHECK(destinationOf("10.0.2.3", IPPROTO_UDP, 53, spec) == LoopbackByRouter);
    spec.nameServer = 0x7f00'0035;
    CHECK(destinationOf("127.0.0.53", IPPROTO_UDP, 53, spec) == Loopback);
}

}  // namespace
}  // namespace glassbox::test
