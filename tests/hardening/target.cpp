#include "tests/hardening/target.h"

#include <random>

#include "frontend/base/property_list.h"
#include "frontend/options/run_options.h"
#include "tests/quiet_outside.h"

namespace glassbox::hardening {

namespace {

struct Nowhere final : test::QuietOutside, emu::CharSink, emu::FrameSink {
    void put(u8) override {}
    void send(std::span<const u8>) override {}
};

Nowhere& theNowhere() {
    static Nowhere one;
    return one;
}

}  // namespace

std::vector<Target> targets() {
    std::vector<Target> all;
    for (const std::span<const Target> some :
         {parserTargets(), machineTargets(), codeTargets(), folderTargets()}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

bool attempt(const Target& target, std::span<const u8> input) {
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(scratch().root);
    bool isTaken = true;
    try {
        Dice dice{input};
        target.run(dice);
    } catch (const emu::InputError&) {
        isTaken = false;
    }
    std::filesystem::current_path(before);
    return isTaken;
}

const test::ScratchFolder& scratch() {
    static const test::ScratchFolder folder;
    return folder;
}

void save(const std::string& name, std::span<const u8> contents) {
    emu::File{"input", scratch().root / name, emu::File::Mode::Create}.write(contents);
}

Bytes load(const std::string& path) { return Bytes{}.add(emu::File{"seed", path}.contents()); }

std::vector<Bytes> randomSeeds() {
    std::mt19937 random;
    std::vector<Bytes> seeds(32, Bytes(1024));
    for (Bytes& seed : seeds) {
        std::ranges::generate(seed, std::ref(random));
    }
    return seeds;
}

std::unique_ptr<emu::Machine> build(const std::string& flags) {
    const std::vector<std::string> words = frontend::splitAtSpaces(flags);
    frontend::RunOptions options =
        frontend::parseRunOptions(std::vector<std::string_view>(words.begin(), words.end()), {},
                                  frontend::Face::Plain)
            .value();
    u8 number = 0;
    for (devices::NetworkConfig& network : options.config.networks) {
        network.link = {&theNowhere(), emu::channel::kNetwork[number++]};
    }
    options.config.engine.compileAfter = 0;
    options.config.engine.codeCacheBytes = 8 << 20;
    std::unique_ptr<emu::Machine> machine = options.board->build(options.config, theNowhere());
    machine->boot();
    return machine;
}

emu::Outside& nowhere() { return theNowhere(); }

}  // namespace glassbox::hardening
