#include <glassbox/glassbox.h>

#include <catch2/catch.hpp>
#include <future>

namespace glassbox {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Reason = Stop::Reason;
using Addresses = std::vector<std::uint64_t>;

constexpr std::uint64_t kCode = 0x1000, kData = 0x8000, kRamBytes = 1 << 20;

Machine load(Isa isa, const Bytes& code, Engine engine = Engine::Jit) {
    Machine machine = Machine::bare(isa, kRamBytes, engine);
    machine.write(kCode, code);
    machine.setPc(kCode);
    return machine;
}

// again: add [rdi], rcx; dec rcx; jnz again
constexpr std::uint64_t kDecrement = kCode + 3, kEnd = kCode + 8;
Machine summer(std::uint64_t count, Engine engine = Engine::Jit) {
    Machine machine = load(Isa::X86_64, {0x48, 0x01, 0x0f, 0x48, 0xff, 0xc9, 0x75, 0xf8}, engine);
    machine.set("rdi", kData);
    machine.set("rcx", count);
    return machine;
}

std::uint64_t wordAt(const Machine& machine, std::uint64_t address) {
    std::uint64_t word = 0;
    machine.read(address, {reinterpret_cast<std::uint8_t*>(&word), sizeof word});
    return word;
}

TEST_CASE("each instruction set adds, and lifts") {
    const auto [isa, code, name] = GENERATE(table<Isa, Bytes, std::string>({
        {Isa::A64, {0x00, 0x04, 0x00, 0x91}, "x0"},
        {Isa::A32, {0x01, 0xd0, 0x8d, 0xe2}, "sp"},
        {Isa::T32, {0x01, 0x30}, "r0"},
        {Isa::X86_64, {0x48, 0xff, 0xc0}, "rax"},
        {Isa::X86_32, {0x40}, "eax"},
        {Isa::X86_16, {0xfe, 0xc4}, "ah"},
    }));
    Machine machine = load(isa, code);
    machine.set(name, 41);
    CHECK(machine.step().reason == Reason::Steps);
    CHECK(machine.get(name) == 42);
    CHECK(machine.pc() == kCode + code.size());
    CHECK_THAT(lift(isa, code), Catch::Contains(" = add "));
}

TEST_CASE("a run stops at its address or its limit, alike on both engines") {
    Machine fast = summer(100'000), slow = summer(100'000, Engine::Interpreter);
    CHECK(fast.runTo(kEnd).reason == Reason::Address);
    CHECK(slow.runTo(kEnd, 299'999).reason == Reason::Steps);
    CHECK(slow.runTo(kEnd, 1).reason == Reason::Address);
    CHECK(wordAt(fast, kData) == 5'000'050'000);
    CHECK(fast.digest() == slow.digest());

    Machine looper = summer(5);
    CHECK(looper.runTo(kCode).reason == Reason::Address);
    CHECK(looper.steps() == 3);
}

TEST_CASE("a code hook is called once before each instruction, however the run is cut") {
    const std::uint64_t last = GENERATE(kDecrement + 0, kDecrement + 2), stride = GENERATE(1, 2, 1000);
    Machine machine = summer(200);
    Addresses counts;
    machine.onCode(kDecrement, last, [&](std::uint64_t) { counts.push_back(machine.get("rcx")); });
    while (machine.runTo(kEnd, stride).reason != Reason::Address) {
    }
    REQUIRE(counts.size() == 200);
    CHECK(counts.front() == 200);
    CHECK(counts.back() == 1);
}

TEST_CASE("a hook may move the pc, stop the run, remove itself or throw") {
    Machine machine = summer(9);
    const Machine::Hook hook = machine.onCode(kDecrement, kDecrement, [&](std::uint64_t) {
        CHECK_THROWS_AS(machine.run(), Error);
        machine.remove(hook);
        machine.stop();
    });
    CHECK(machine.run().reason == Reason::Requested);
    CHECK(machine.pc() == kDecrement);
    const Machine::Hook thrower =
        machine.onCode(kCode, kCode, [](std::uint64_t) { throw std::logic_error("mine"); });
    CHECK_THROWS_WITH(machine.run(), "mine");
    machine.remove(thrower);
    machine.onCode(kDecrement, kDecrement, [&](std::uint64_t) { machine.setPc(kEnd); });
    CHECK(machine.runTo(kEnd).reason == Reason::Address);
    CHECK(wordAt(machine, kData) == 9 + 8);
}

TEST_CASE("a memory hook sees each access") {
    Machine machine = summer(3);
    Addresses read, written;
    machine.onMemory(kData + 7, kData + 7, Machine::Accesses::Both, [&](const MemoryAccess& access) {
        CHECK(access.pc == kCode);
        CHECK(access.address == kData);
        CHECK(access.bytes == 8);
        (access.isWrite ? written : read).push_back(access.value);
    });
    machine.onMemory(kData + 8, kData + 99, Machine::Accesses::Writes, [](const MemoryAccess&) { FAIL(); });
    machine.runTo(kEnd);
    CHECK(read == Addresses{0, 3, 5});
    CHECK(written == Addresses{3, 5, 6});
}

TEST_CASE("an exception stops a bare CPU at its instruction, unless a hook deals with it") {
    // A system call, and then an increment.
    const auto [isa, code, length, name] = GENERATE(table<Isa, Bytes, unsigned, std::string>({
        {Isa::A64, {0x01, 0x00, 0x00, 0xd4, 0x00, 0x04, 0x00, 0x91}, 4, "x0"},
        {Isa::T32, {0x00, 0xdf, 0x01, 0x30}, 2, "r0"},
        {Isa::X86_64, {0x0f, 0x05, 0xff, 0xc0}, 2, "rax"},
        {Isa::X86_32, {0xcd, 0x80, 0x40}, 2, "eax"},
    }));
    Machine machine = load(isa, code);
    for (int attempt = 0; attempt < 3; ++attempt) {
        const Stop stop = machine.run();
        CHECK(stop.reason == Reason::Exception);
        CHECK_THAT(stop.text, Catch::Contains("1000"));
        CHECK(machine.pc() == kCode);
    }
    machine.onException([&, skip = length, result = name](const Exception& exception) {
        machine.set(result, 41);
        machine.setPc(exception.pc + skip);
        return true;
    });
    CHECK(machine.runTo(kCode + code.size()).reason == Reason::Address);
    CHECK(machine.get(name) == 42);
}

TEST_CASE("a device takes the place of RAM") {
    Machine machine = summer(2);
    machine.step();
    Addresses written;
    machine.addDevice(
        kData, 0x1000, [](std::uint64_t offset, unsigned bytes) { return 100 + offset + bytes; },
        [&](std::uint64_t, unsigned, std::uint64_t value) {
            written.push_back(value);
            machine.pc();
        });
    CHECK_THROWS_WITH(machine.runTo(kEnd), Catch::Contains("only stop()"));
    CHECK(machine.pc() == kDecrement);
    CHECK(written == Addresses{109});
}

TEST_CASE("snapshots go back and forth, and into other machines on other threads") {
    Machine machine = summer(50'000);
    const Snapshot start = machine.snapshot();
    const std::string atStart = machine.digest();
    machine.run(70'000);
    const Snapshot middle = machine.snapshot();
    machine.runTo(kEnd);
    const std::string atEnd = machine.digest();
    machine.write(kCode, Bytes{0xf4});
    machine.restore(start);
    CHECK(machine.digest() == atStart);

    const auto finish = [&middle](Machine own) {
        for (int round = 0; round < 20; ++round) {
            own.restore(middle);
            own.runTo(kEnd);
        }
        return own.digest();
    };
    std::future other = std::async(std::launch::async, finish, Machine::bare(Isa::X86_64, kRamBytes));
    const auto here = finish(std::move(machine));
    CHECK(here == atEnd);
    CHECK(other.get() == atEnd);
    CHECK_THROWS_AS(Machine::bare(Isa::A64, kRamBytes).restore(middle), Error);
}

TEST_CASE("a board talks through its serial port, and goes back to a snapshot") {
    std::string output;
    Machine machine = Machine::board({"-m", "4", "-kernel", ROMS "/echo.elf"},
                                     [&](std::uint8_t byte) { output += static_cast<char>(byte); });
    unsigned interrupts = 0;
    machine.onException([&](const Exception& exception) {
        return (interrupts += exception.kind == Exception::Kind::Interrupt);
    });
    CHECK(machine.run().reason == Reason::Idle);
    const Snapshot ready = machine.snapshot();
    for (const char* text : {"one\x04", "two\x04"}) {
        machine.restore(ready);
        machine.sendSerial(text);
        CHECK(machine.run().reason == Reason::PowerOff);
        CHECK(machine.run().reason == Reason::PowerOff);
    }
    machine.reset();
    machine.run();
    CHECK(output == "ready\nonetwoready\n");
    CHECK(interrupts >= 2);
}

TEST_CASE("mistakes are Errors that name the cause") {
    using Catch::Contains;
    Machine machine = summer(1);
    Bytes two(2);
    CHECK_THROWS_WITH(machine.get("x0"), Contains("no register \"x0\""));
    CHECK_THROWS_WITH(machine.get("xmm1"), Contains("getWide"));
    CHECK_THROWS_WITH(machine.set("al", 256), Contains("more than 8 bits"));
    CHECK_THROWS_WITH(machine.read(kRamBytes - 1, two), Contains("0x100000"));
    CHECK_THROWS_WITH(machine.writePhysical(kRamBytes - 1, two), Contains("RAM or ROM"));
    CHECK_THROWS_WITH(machine.addDevice(1, 0x1000, {}, {}), Contains("whole pages"));
    CHECK_THROWS_WITH(Machine::bare(Isa::A64, 1), Contains("multiple of 4 KiB"));
    CHECK_THROWS_AS(Machine::board({"-kernel", "no such file"}), Error);
    CHECK_THROWS_WITH(Machine::board({"-s"}), Contains("not for the library"));
    CHECK_THROWS_AS(lift(Isa::X86_64, Bytes{0x48}), Error);
    machine.setWide("xmm1", Bytes(16, 7));
    CHECK(machine.getWide("xmm1") == Bytes(16, 7));
}

}  // namespace
}  // namespace glassbox
