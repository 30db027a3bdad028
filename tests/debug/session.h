#pragma once

#include "devices/boards/board.h"
#include "emu/debug/debugger.h"
#include "emu/machine/digest.h"
#include "tests/cpu/engines.h"
#include "tests/quiet_outside.h"

namespace glassbox::test {

using Cause = emu::RunStop::Cause;

// A board under the debugger, with no input, and a clock that skips idle time.
class Session final : QuietOutside, emu::CharSink {
public:
    static constexpr u64 kHistoryBytes = 64 << 20;

    Session(std::string_view board, devices::BoardConfig config, u64 stepLimit = emu::Machine::kNoStepLimit)
        : history(journal, kHistoryBytes),
          machine(build(board, std::move(config))),
          control(*machine, journal, {.stepLimit = stepLimit}, &journal),
          debugger(control, [this]() -> emu::Symbols& { return symbols; },
                   {.history = &history, .samplesHotSpots = true}) {}

    Session(std::string_view board, devices::BoardConfig config, const char* symbolFile)
        : Session(board, std::move(config)) {
        symbols.load(symbolFile);
    }

    static Session armTour(emu::Engine engine) {
        return {"virt",
                {.cpu = "cortex-a72", .kernel = ROM_FOLDER "tour.elf", .engine = {engine, 0}},
                ROM_FOLDER "tour.elf"};
    }
    static Session thumbTour(emu::Engine engine) {
        return {"virt",
                {.cpu = "cortex-a7", .kernel = ROM_FOLDER "aarch32/tour.elf", .engine = {engine, 0}},
                ROM_FOLDER "aarch32/tour.elf"};
    }
    static Session pcTour(emu::Engine engine) {
        return {"pc",
                {.cpu = "qemu64",
                 .engine = {engine, 2},
                 .drives = {{{.path = ROM_FOLDER "sectors/tour.img", .isReadOnly = true}}},
                 .hasVga = false},
                ROM_FOLDER "sectors/tour.elf"};
    }

    // Gives a command, and waits for the machine to stop.
    const emu::RunStop& perform(void (emu::Debugger::*command)()) {
        (debugger.*command)();
        return wait();
    }
    const emu::RunStop& perform(void (emu::ReverseSearch::*command)()) {
        (debugger.reverse().*command)();
        return wait();
    }
    void runTo(std::string_view expression) {
        debugger.runTo(valueOf(expression));
        REQUIRE(wait().cause == Cause::Stepped);
    }
    void runFreely(u64 steps) { machine->run(journal, steps); }
    u64 valueOf(std::string_view expression) const { return debugger.evaluate(expression); }
    std::string place() const { return symbols.nameOf(machine->cpu().pc()); }
    std::string digest() const { return emu::digestOf(*machine); }
    const emu::RunStop& wait() {
        while (debugger.isRunning()) {
            debugger.advance();
        }
        return debugger.lastStop();
    }

    // One that has not booted, and knows nothing of the debugger.
    std::unique_ptr<emu::Machine> buildAnother(std::string_view board, devices::BoardConfig config) {
        return buildFor(board, std::move(config), *this);
    }
    emu::Outside& outside() { return *this; }

    std::string output;
    emu::Journal journal{*this};
    emu::History history;
    std::unique_ptr<emu::Machine> machine;
    emu::Symbols symbols;
    emu::RunControl control;
    emu::Debugger debugger;

private:
    static std::unique_ptr<emu::Machine> buildFor(std::string_view board, devices::BoardConfig config,
                                                  emu::CharSink& serial) {
        config.devices.emplace_back(devices::kIsaDebugExit).set("iobase", 0xf4U).set("iosize", 1U);
        return std::ranges::find(devices::boards(), board, &devices::Board::name)->build(config, serial);
    }
    std::unique_ptr<emu::Machine> build(std::string_view board, devices::BoardConfig config) {
        auto built = buildFor(board, std::move(config), journal.watch(static_cast<emu::CharSink&>(*this)));
        journal.attach(*built);
        journal.boot(*built);
        history.begin(*built);
        return built;
    }

    void put(u8 byte) override { output += static_cast<char>(byte); }
};

}  // namespace glassbox::test
