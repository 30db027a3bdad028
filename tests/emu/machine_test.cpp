#include "emu/machine/machine.h"

#include <catch2/catch.hpp>
#include <cstring>

#include "cpu/arm/arm_cpu.h"
#include "emu/machine/digest.h"

namespace glassbox::emu {
namespace {

using namespace std::chrono_literals;
using Ending = Machine::Ending;

constexpr u32 kAddOne = 0x91000421;   // add x1, x1, #1
constexpr u32 kBackOne = 0x17ffffff;  // b .-4
constexpr u32 kWait = 0xd503207f;     // wfi
constexpr u32 kYield = 0xd503203f, kWaitForEvent = 0xd503205f;
constexpr u32 kStoreToX0 = 0xb9000001;  // str w1, [x0]

// A world that never waits, and has input at most once.
struct Script final : Outside {
    Nanoseconds inputTime = kNever;
    bool hasInput = false;
    unsigned exchanges = 0;
    unsigned quitAtExchange = ~0U;

    void exchange(InputQueue& inputs) override {
        ++exchanges;
        if (std::exchange(hasInput, false)) {
            inputs.pushNumber(channel::kSerial[0], 0);
        }
    }
    Nanoseconds idle(const InputQueue&, Nanoseconds, Nanoseconds deadline) override {
        hasInput = inputTime < deadline;
        return hasInput ? std::exchange(inputTime, kNever) : deadline;
    }
    bool hasInputEnded() const override { return inputTime == kNever; }
    bool wantsToQuit() const override { return exchanges >= quitAtExchange; }
};

// Switches the machine off when it is written to.
struct Switch final : Device {
    Machine& machine;
    u32 position = 0;

    explicit Switch(Machine& owner) : machine(owner) {}
    void flip() { machine.end(Ending::PowerOff); }
    void reset() override { position = 0; }
    void visitState(StateVisitor& v) override { v("position", position); }
    std::span<const Register> registers() const override {
        static const std::array kRegisters{readWrite(0, "POSITION", &Switch::position).then(&Switch::flip)};
        return kRegisters;
    }
};

struct Rig {
    static constexpr u64 kRamBytes = 0x10000, kSwitchAddress = 0x100000;

    Script outside;
    Machine machine;
    arm::ArmCpu& cpu = machine.makeCpu<arm::ArmCpu>(arm::models()[0], machine.clock(), machine.bus());
    Switch& device = machine.makeDevice<Switch>("switch", machine);

    std::vector<arm::ArmCpu*> others;

    // There is another CPU for each of `otherEntries`.
    Rig(Engine engine, const std::vector<u32>& program, const std::vector<u64>& otherEntries = {})
        : machine(kRamBytes, {.engine = engine, .compileAfter = 0}) {
        machine.bus().mapRam(0, kRamBytes);
        machine.bus().mapDevice(kSwitchAddress, 0x1000, device);
        machine.onBoot([this] { cpu.reset(0, kSwitchAddress); });
        std::memcpy(machine.bus().ram().modify(0, kRamBytes).data(), program.data(), 4 * program.size());
        for (const u64 entry : otherEntries) {
            others.push_back(&machine.makeCpu<arm::ArmCpu>(arm::models()[0], machine.clock(), machine.bus()));
            others.back()->reset(entry, kSwitchAddress);
        }
        machine.boot();
    }
    Ending run(u64 stepLimit) { return machine.run(outside, stepLimit); }
    std::string digest() {
        Digest digest;
        machine.visitState(digest);
        return digest.hex();
    }
};

auto everyEngine() { return Catch::Generators::values({Engine::Interpreter, Engine::Jit}); }

TEST_CASE("a machine stops on the very step, however the run is cut up") {
    const Engine engine = GENERATE(everyEngine());
    Rig whole(Engine::Interpreter, {kAddOne, kBackOne});
    Rig pieces(engine, {kAddOne, kBackOne});
    for (const u64 limit : {0, 1, 2, 1001, 2'500'001}) {
        CHECK(pieces.run(limit) == Ending::StepLimit);
        CHECK(pieces.machine.steps() == limit);
        CHECK(pieces.cpu.state().x[1] == (limit + 1) / 2);
    }
    whole.run(2'500'001);
    CHECK(whole.digest() == pieces.digest());
    CHECK((pieces.machine.executor().stats().generatedSteps != 0) == (engine == Engine::Jit));
}

TEST_CASE("a timer fires on the step of its deadline, even the last") {
    Rig rig(GENERATE(everyEngine()), {kAddOne, kBackOne});
    u64 firedAt = 0;
    Timer timer(rig.machine.clock(), [&] { firedAt = rig.machine.steps(); });
    timer.fireAt(777ns);
    rig.run(GENERATE(777, 5000));
    CHECK(firedAt == 777);
}

TEST_CASE("a device ends the run after the instruction that wrote to it") {
    Rig rig(GENERATE(everyEngine()), {kAddOne, kStoreToX0, kAddOne, kBackOne});
    CHECK(rig.run(1000) == Ending::PowerOff);
    CHECK(rig.machine.steps() == 2);
    CHECK(rig.device.position == 1);
    rig.machine.boot();
    CHECK(rig.device.position == 0);
    CHECK(rig.cpu.pc() == 0);
}

TEST_CASE("idling ends exactly at the next deadline or input, and takes no steps") {
    Rig rig(GENERATE(everyEngine()), {kWait, kBackOne});
    std::vector<Nanoseconds> events;
    const auto note = [&] { events.push_back(rig.machine.clock().now()); };
    Timer timer(rig.machine.clock(), note);
    timer.fireAt(5s);
    rig.machine.inputs().onArrival(channel::kSerial[0], note);
    rig.outside.inputTime = 2s;
    CHECK(rig.run(1000) == Ending::Halted);
    CHECK(events == std::vector<Nanoseconds>{2s, 5s});
    CHECK(rig.machine.steps() == 1);
}

TEST_CASE("a guest that never idles can still be told to quit") {
    Rig rig(GENERATE(everyEngine()), {kAddOne, kBackOne});
    rig.outside.quitAtExchange = 2;
    CHECK(rig.run(Machine::kNoStepLimit) == Ending::Quit);
    CHECK(rig.machine.steps() < 2'000'000);
}

// Adds one to the word at x5 with a load-exclusive and a store-exclusive, and counts its successes in x3.
const std::vector<u32> kAtomicCounter{0xd2900005, 0xc85f7ca1, kAddOne,   0xc8027ca1,
                                      0x35ffffa2, 0x91000463, 0x17fffffb};
constexpr u64 kCounterAddress = 0x8000;

TEST_CASE("busy CPUs get like shares of the steps, and lose no exclusive update") {
    Rig rig(GENERATE(everyEngine()), kAtomicCounter, {0, 0, 0});
    rig.run(8'000'000);
    u64 successes = rig.cpu.state().x[3], counter = 0;
    for (const arm::ArmCpu* other : rig.others) {
        CHECK(other->steps() == Approx(2'000'000).epsilon(0.15));
        successes += other->state().x[3];
    }
    std::memcpy(&counter, rig.machine.bus().ram().view(kCounterAddress, 8).data(), 8);
    CHECK(counter - successes <= 4);  // Each may have stored, and not yet counted.
    CHECK(rig.machine.steps() == 8'000'000);
    CHECK(rig.machine.clock().now() == 8ms);
}

TEST_CASE("turns do not depend on the engine, on breakpoints or on how the run is cut up") {
    const std::vector<u32> program{kAddOne, kBackOne, kYield, kBackOne, kWait, kAddOne, kBackOne};
    Rig whole(Engine::Interpreter, program, {8, 16});
    Rig pieces(GENERATE(everyEngine()), program, {8, 16});
    Timer wakeWhole(whole.machine.clock(), [&] { whole.others[1]->irqInput().set(true); });
    Timer wakePieces(pieces.machine.clock(), [&] { pieces.others[1]->irqInput().set(true); });
    wakeWhole.fireAt(400us);
    wakePieces.fireAt(400us);
    whole.run(1'000'000);

    pieces.machine.executor().probes().setBreakpoints({12});
    unsigned hits = 0;
    for (u64 limit = 0; limit <= 1'000'000; limit += 625) {
        for (; pieces.run(limit) == Ending::Breakpoint; ++hits) {
            CHECK(pieces.machine.cpu().index() == 1);
            pieces.machine.focusOn(0);
        }
    }
    CHECK(hits == whole.others[0]->steps() / 2);
    CHECK(whole.others[1]->state().x[1] != 0);
    CHECK(whole.digest() == pieces.digest());
}

TEST_CASE("a CPU that spins or idles leaves the steps to the other") {
    Rig rig(GENERATE(everyEngine()), {kAddOne, kBackOne, GENERATE(kYield, kWaitForEvent, kWait), kBackOne},
            {8});
    rig.run(1'000'000);
    CHECK(rig.others[0]->steps() != 0);
    CHECK(rig.others[0]->steps() < 40);
}

TEST_CASE("CPUs that poll a device take turns every few accesses") {
    constexpr u32 kLoadFromX0 = 0xb9400002;  // ldr w2, [x0]
    Rig rig(GENERATE(everyEngine()), {kLoadFromX0, kBackOne}, {0});
    rig.others[0]->state().x[0] = Rig::kSwitchAddress;
    for (const u64 steps : {20, 40, 60}) {
        rig.run(steps);
        CHECK(std::min(rig.cpu.steps(), rig.others[0]->steps()) >= steps / 5);
    }
}

TEST_CASE("however many CPUs are busy, each runs within a millisecond, and for a fair part of it") {
    const bool areMany = GENERATE(false, true);
    Rig rig = areMany ? Rig(Engine::Interpreter, {kAddOne, kBackOne}, {0, 0, 0, 0, 0, 0, 0})
                      : Rig(Engine::Interpreter, {kAddOne, kBackOne}, {0});
    const u64 halfOfShare = 500'000 / rig.machine.cpus().size();
    rig.run(halfOfShare);
    CHECK(rig.cpu.steps() == halfOfShare);
    rig.run(1'000'000);
    CHECK(rig.others.back()->steps() != 0);
}

TEST_CASE("time passes without steps only when every CPU idles") {
    Rig rig(GENERATE(everyEngine()), {kWait, kAddOne, kAddOne, kWait}, {4});
    Timer timer(rig.machine.clock(), [&] { CHECK(rig.machine.steps() == 4); });
    timer.fireAt(5s);
    CHECK(rig.run(1000) == Ending::Halted);
    CHECK(rig.machine.clock().now() == 5s);
}

TEST_CASE("the digest covers every part of a machine, and changes none") {
    Rig rig(Engine::Interpreter, {kAddOne});
    const std::string before = rig.digest();
    CHECK(rig.digest() == before);
    SECTION("the CPU") { rig.cpu.state().x[30] = 1; }
    SECTION("the last byte of RAM") { rig.machine.bus().ram().modify(Rig::kRamBytes - 1, 1)[0] = 1; }
    SECTION("the clock") { rig.machine.clock().advance(1ns); }
    SECTION("a device") { rig.device.position = 1; }
    CHECK(rig.digest() != before);
}

}  // namespace
}  // namespace glassbox::emu
