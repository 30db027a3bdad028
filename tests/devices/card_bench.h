#pragma once

#include "emu/io/network.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

// What a network card needs around it.
struct NetworkBench : BusBench, emu::FrameSink {
    static constexpr emu::MacAddress kAddress{0x52, 0x54, 0x00, 0x12, 0x34, 0x56};

    void send(std::span<const u8> frame) override { sent.emplace_back(frame.begin(), frame.end()); }
    void arrive(const Bytes& frame) { inputs.pushPacket(emu::channel::kNetwork[0], frame); }
    u64 numberAt(u64 address, unsigned bytes) const {
        return devices::littleEndian(bytesAt(address, bytes), 0, bytes);
    }

    static Bytes frameOf(std::size_t bytes, std::span<const u8> destination = kAddress) {
        return Bytes{}.add(destination).text("", bytes - destination.size(), 0x77);
    }
    // From 66.9.149.187:2794 to 161.142.100.80:1766, with so many zeros in it. The checksums are right for
    // none.
    static Bytes tcpFrame(std::size_t payload = 0) {
        Bytes frame = Bytes{}.add(kAddress).add(kAddress).be(2, 0x0800);
        frame.be(2, 0x4500)
            .be(2, 40 + payload)
            .zeros(4)
            .be(2, 0x4006)
            .be(2, 0x9d2d)
            .be(8, 0x4209'95bb'a18e'6450);
        frame.be(2, 2794).be(2, 1766).zeros(8).be(2, 0x5008).zeros(2).be(2, 0xc069).zeros(2);
        return frame.zeros(payload);
    }

    std::vector<Bytes> sent;
    emu::NetworkLink link{this};
};

}  // namespace glassbox::test
