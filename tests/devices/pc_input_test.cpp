#include "devices/ps2/i8042.h"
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
    inputs.push(emu::Channel::Serial, Bytes{1, 2, 3, 4});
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

struct Ps2Bench : Bench {
    Probe mouseIrq, a20;
    bool wasReset = false;
    I8042 controller{inputs, {irq.line(), mouseIrq.line(), a20.line(), [this] { wasReset = true; }}};

    Ps2Bench() { controller.reset(); }
    Bytes drain() {
        Bytes bytes;
        while (bitSet(controller.read(4, 1), 0)) {
            bytes.le(1, controller.read(0, 1));
        }
        return bytes;
    }
    Bytes command(u8 code, std::initializer_list<u8> parameter = {}) {
        controller.write(4, 1, code);
        writeBytes(controller, 0, parameter);
        return drain();
    }
    Bytes tellKeyboard(u8 byte) {
        controller.write(0, 1, byte);
        return drain();
    }
};

TEST_CASE_METHOD(Ps2Bench, "an 8042 tests itself, opens A20 and resets the machine") {
    CHECK(command(0xaa) == Bytes{0x55});
    command(0xd1, {0xdf});
    CHECK(a20.level);
    command(0xff);
    CHECK_FALSE(wasReset);
    command(0xfe);
    CHECK(wasReset);
}

TEST_CASE_METHOD(Ps2Bench, "keys arrive in set 2, or in set 1 if the 8042 translates") {
    const Bytes keys{0x1c, 0xf0, 0x1c, 0xe0, 0x75};  // A down and up, then cursor up.
    CHECK(tellKeyboard(0xff) == Bytes{0xfa, 0xaa});
    CHECK(tellKeyboard(0x01) == Bytes{0xfe});
    inputs.push(emu::Channel::Keyboard, keys);
    CHECK(irq.level);
    CHECK(drain() == keys);
    command(0x60, {0x51});
    inputs.push(emu::Channel::Keyboard, keys);
    CHECK(drain().empty());
    CHECK(command(0xae) == Bytes{0x1e, 0x9e, 0xe0, 0x48});
    CHECK(tellKeyboard(0xf2) == Bytes{0xfa, 0xab, 0x41});
}

TEST_CASE_METHOD(Ps2Bench, "a mouse reports movement, and its wheel after the knock") {
    CHECK(command(0xd4, {0xff}) == Bytes{0xfa, 0xaa, 0});
    command(0xd4, {0xf4});
    inputs.push(emu::Channel::Mouse, Bytes{1, 0xfb, 3, 1});
    CHECK(mouseIrq.level);
    CHECK(bitSet(controller.read(4, 1), 5));
    CHECK(drain() == Bytes{0x19, 0xfb, 3});
    for (const u8 byte : {0xf3, 200, 0xf3, 100, 0xf3, 80}) {
        command(0xd4, {byte});
    }
    CHECK(command(0xd4, {0xf2}) == Bytes{0xfa, 3});
    inputs.push(emu::Channel::Mouse, Bytes{0, 0, 0, 0xff});
    CHECK(drain() == Bytes{0x08, 0, 0, 0xff});
}

}  // namespace

}  // namespace glassbox::test
