#include "emu/bus/device.h"

#include <catch2/catch.hpp>

#include "emu/host/pacer.h"
#include "emu/io/input_queue.h"
#include "emu/time/fields.h"

namespace glassbox::emu {
namespace {

using namespace std::chrono_literals;

struct Sample : Device {
    u32 plain = 0x11223344, status = 0xf, reads = 0, writes = 0;
    std::array<u8, 6> table{};

    u32 element(unsigned index) const { return table.at(index); }
    void setElement(unsigned index, u32 value) { table.at(index) = value; }
    void countRead() { ++reads; }
    void countWrite() { ++writes; }

    std::span<const Register> registers() const override {
        static const std::array kRegisters{
            readWrite(0x0, "PLAIN", &Sample::plain).mask(0x00ffffff).then(&Sample::countWrite),
            oneClears(0x4, "STATUS", &Sample::status),
            readOnly(0x8, "READS", &Sample::reads).afterRead(&Sample::countRead),
            readWrite(0x10, "TABLE", &Sample::element, &Sample::setElement).bytes(6),
        };
        return kRegisters;
    }
};

TEST_CASE_METHOD(Sample, "a write changes only the writable bits of its own bytes") {
    write(1, 1, 0xaa);
    CHECK(plain == 0x1122aa44);
    write(0, 4, 0);
    CHECK(plain == 0x11000000);
    CHECK(writes == 2);
    write(4, 4, 0b0101);
    CHECK(status == 0b1010);
}

TEST_CASE_METHOD(Sample, "an access may span registers and gaps") {
    CHECK(read(0, 8) == 0xf'11223344);
    CHECK(read(3, 2) == 0x0f11);
    write(0xf, 8, 0x8877665544332211);
    CHECK(table == std::array<u8, 6>{0x22, 0x33, 0x44, 0x55, 0x66, 0x77});
    CHECK(read(0x14, 4) == 0x7766);
}

TEST_CASE_METHOD(Sample, "a read has its side effect afterwards, and a peek has none") {
    CHECK(read(8, 4) == 0);
    write(8, 4, 9);
    CHECK(peek(8, 4) == 1);
    CHECK(reads == 1);
}

TEST_CASE("input waits in order, each channel by itself") {
    InputQueue inputs;
    int arrivals = 0;
    inputs.onArrival(channel::kSerial[0], [&] { ++arrivals; });
    inputs.push(channel::kSerial[0], std::vector<u8>{1, 2, 3});
    inputs.pushNumber(channel::kDate, 0x1122334455);
    CHECK(arrivals == 1);
    CHECK(inputs.take(channel::kSerial[0], 2) == std::vector<u8>{1, 2});
    inputs.putBack(channel::kSerial[0], std::vector<u8>{2});
    CHECK(inputs.waiting(channel::kSerial[0]) == 2);
    CHECK(inputs.take(channel::kSerial[0], 9) == std::vector<u8>{2, 3});
    CHECK(inputs.takeNumber(channel::kDate) == 0x1122334455);
}

TEST_CASE("input that waits is saved by the name of its channel") {
    constexpr Channel kOwn{"joystick"};
    InputQueue saved, loaded;
    saved.pushNumber(kOwn[12], 7);
    loaded.pushNumber(channel::kDate, 1);

    decodeFields(encodeFields([&](StateVisitor& v) { saved.visitState(v); }),
                 [&](StateVisitor& v) { loaded.visitState(v); });

    REQUIRE(loaded.filledChannels().size() == 1);
    CHECK(loaded.filledChannels()[0].name() == "joystick12");
    CHECK(loaded.takeNumber(kOwn[12]) == 7);
}

TEST_CASE("input that waits in a file of version 1 finds its channel") {
    std::vector<u8> numbers{8, 11}, first{1}, second{2, 3};
    InputQueue loaded;

    decodeFields(encodeFields([&](StateVisitor& v) { v("channels", numbers)("8", first)("11", second); }),
                 [&](StateVisitor& v) { loaded.visitState(v); });

    CHECK(loaded.take(channel::kSerial[2], 9) == first);
    CHECK(loaded.take(channel::kNetwork[1], 9) == second);
}

TEST_CASE("late wake-ups do not add up") {
    Pacer pacer;
    Nanoseconds host = 50s;
    for (Nanoseconds now = 0s; now < 1s; now += 4ms) {
        pacer.beginIdle(now, host);
        host += now + 4ms - pacer.virtualTime(host) + 300us;
        pacer.endIdle(host);
        host += 200us;  // The guest's tick handler.
    }
    CHECK(host == 51s + 500us);
}

TEST_CASE("a wait after a busy stretch is neither cut nor stretched") {
    Pacer pacer;
    pacer.beginIdle(0s, 50s);
    pacer.endIdle(50s);
    const Nanoseconds virtualNow = GENERATE(as<Nanoseconds>{}, 1s, 9s);
    pacer.beginIdle(virtualNow, 55s);
    CHECK(pacer.virtualTime(55s) == virtualNow);
}

}  // namespace
}  // namespace glassbox::emu
