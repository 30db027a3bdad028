#pragma once

#include "devices/bytes.h"
#include "emu/host/file.h"
#include "emu/machine/machine.h"
#include "tests/scratch_folder.h"

// What is fuzzed. A target takes any bytes. It may throw InputError, and must not otherwise fail or hang.
namespace glassbox::hardening {

using devices::Bytes;

// The input, to be taken piece by piece. Past its end it gives zeros.
class Dice {
public:
    explicit Dice(std::span<const u8> bytes) : rest_(bytes) {}

    bool isEmpty() const { return rest_.empty(); }
    std::span<const u8> take(std::size_t count) {
        const std::span taken = rest_.first(std::min(count, rest_.size()));
        rest_ = rest_.subspan(taken.size());
        return taken;
    }
    std::span<const u8> rest() { return take(SIZE_MAX); }
    u64 number(unsigned bytes) { return devices::littleEndian(take(bytes), 0, bytes); }
    const auto& choose(const auto& list) { return list[number(1) % std::size(list)]; }

private:
    std::span<const u8> rest_;
};

struct Target {
    std::string_view name;
    void (*run)(Dice& dice);
    std::vector<Bytes> (*seeds)();
};

std::vector<Target> targets();
// Runs it in a folder of its own, which is all that its files can be in. Returns whether it took the input.
bool attempt(const Target& target, std::span<const u8> input);

// For the targets.
std::span<const Target> parserTargets();
std::span<const Target> machineTargets();
std::span<const Target> codeTargets();
std::span<const Target> folderTargets();

const test::ScratchFolder& scratch();
void save(const std::string& name, std::span<const u8> contents);
Bytes load(const std::string& path);
std::vector<Bytes> randomSeeds();
// From the flags of `glassbox run`, with spaces between them. It has booted, and is wired to nothing.
std::unique_ptr<emu::Machine> build(const std::string& flags);
// Nothing comes from it, and it never waits.
emu::Outside& nowhere();

}  // namespace glassbox::hardening
