#include "emu/host/wire_network.h"

#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch.hpp>

namespace glassbox::emu {

namespace {

using Frame = std::vector<u8>;

// A wire whose far end is the test's.
struct WireBench {
    explicit WireBench(int type) {
        std::array<int, 2> ends{};
        REQUIRE(socketpair(AF_UNIX, type, 0, ends.data()) == 0);
        wire = openWire({.descriptor = ends[0]}, kChannel);
        farEnd.emplace(ends[1]);
    }
    void feed(const std::string& bytes) {
        farEnd->send(bytes);
        wire->exchange(inputs);
    }

    static constexpr Channel kChannel{"wire"};
    InputQueue inputs;
    std::unique_ptr<HostNetwork> wire;
    std::optional<Socket> farEnd;
};

using namespace std::string_literals;

}  // namespace

TEST_CASE("a stream carries each frame after its length, however it is cut") {
    WireBench bench{SOCK_STREAM};
    bench.wire->send(Frame{'a', 'b'});
    CHECK(bench.farEnd->receive() == "\0\0\0\2ab"s);

    bench.feed("\0\0"s);
    bench.feed("\0\x40"s + std::string(63, 'x'));
    CHECK(bench.inputs.waiting(WireBench::kChannel) == 0);
    bench.feed("x\0\0\0\1y"s);
    CHECK(bench.inputs.takePacket(WireBench::kChannel) == Frame(64, 'x'));
    CHECK(bench.inputs.takePacket(WireBench::kChannel).size() == 60);
}

TEST_CASE("a peer that speaks another protocol is hung up on") {
    WireBench bench{SOCK_STREAM};
    bench.feed("GET / HTTP/1.0\r\n");
    CHECK(bench.farEnd->receive().empty());
    CHECK(!bench.wire->mayBringInput());
}

TEST_CASE("a peer that does not read never holds the machine up") {
    WireBench bench{GENERATE(SOCK_STREAM, SOCK_DGRAM)};
    for (unsigned count = 0; count < 5000; ++count) {
        bench.wire->send(Frame(1500));
    }
    bench.feed("\0\0\0\1y"s);
    CHECK(bench.inputs.takePacket(WireBench::kChannel).size() == 60);
}

}  // namespace glassbox::emu
