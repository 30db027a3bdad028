#include "devices/serial/uart_16550.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

struct UartBench : Bench, emu::CharSink {
    Bytes sent;
    Uart16550 uart{clock, inputs, *this, irq.line()};

    UartBench() { uart.reset(); }
    void put(u8 byte) override { sent.push_back(byte); }
};

TEST_CASE_METHOD(UartBench, "a 16550 hides its divisor behind DLAB, and says when it wants data") {
    uart.write(3, 1, 0x83);
    uart.write(0, 2, 0x0301);
    uart.write(3, 1, 0x03);
    CHECK(uart.read(1, 1) == 0);
    uart.write(1, 1, 0x02);
    CHECK(uart.peek(2, 1) == 2);
    CHECK(readBytes(uart, 2, 2) == Bytes{2, 1});
    CHECK_FALSE(irq.level);
    uart.write(0, 1, 'x');
    CHECK(irq.level);
    CHECK(sent == Bytes{'x'});
}

TEST_CASE_METHOD(UartBench, "a 16550 interrupts at its trigger level or time-out, and loses no input") {
    inputs.push(emu::channel::kSerial[0], Bytes{1, 2, 3, 4});
    wait(1ms);
    uart.write(2, 1, 0x47);
    uart.write(1, 1, 0x01);
    wait(1ms);
    CHECK(uart.read(2, 1) == 0xc4);
    CHECK(uart.read(0, 1) == 1);
    CHECK(uart.read(2, 1) == 0xcc);
    CHECK(readBytes(uart, 0, 3) == Bytes{2, 3, 4});
    CHECK(uart.read(5, 1) == 0x60);
    CHECK_FALSE(irq.level);
}

TEST_CASE_METHOD(UartBench, "a 16550 in loopback hears itself, and overruns") {
    uart.write(4, 1, 0x1a);
    CHECK(readBytes(uart, 6, 2) == Bytes{0x92, 0x90});
    writeBytes(uart, 0, {7, 8});
    CHECK(readBytes(uart, 5, 2) == Bytes{0x63, 0x61});
    CHECK(uart.read(0, 1) == 8);
    CHECK(sent.empty());
}

}  // namespace

}  // namespace glassbox::test
