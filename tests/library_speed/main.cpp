// Times the library: restoring and running a short function, and a hot loop beside Unicorn.

#include <fmt/core.h>
#include <glassbox/glassbox.h>
#include <unicorn/unicorn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>

namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::uint64_t kCode = 0x1000, kData = 0x8000, kDataBytes = 0x2000, kRamBytes = 16 << 20;
constexpr std::uint64_t kLoopInstructions = 8, kHotRounds = 20'000'000;
constexpr int kRuns = 7;

struct Register {
    const char* name;
    int inUnicorn;
};

// Each round loads a word of an array, mixes it into a product, stores that back, and counts.
struct Loop {
    const char* name;
    glassbox::Isa isa;
    uc_arch architecture;
    uc_mode mode;
    Register counter, array, product;
    Bytes code;
    Bytes nop;  // It can take the place of the store.
    unsigned storeOffset;
};

double secondsFor(const auto& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The best time of each. They take turns, so that a slow spell of the host's falls on all alike.
template <typename... Actions>
std::array<double, sizeof...(Actions)> bestSeconds(const Actions&... actions) {
    std::array<double, sizeof...(Actions)> best;
    best.fill(std::numeric_limits<double>::max());
    for (int run = 0; run < kRuns; ++run) {
        const std::array times{secondsFor(actions)...};
        std::ranges::transform(best, times, best.begin(), std::ranges::min);
    }
    return best;
}

glassbox::Machine prepare(const Loop& loop, std::uint64_t rounds) {
    auto machine = glassbox::Machine::bare(loop.isa, kRamBytes);
    machine.write(kCode, loop.code);
    machine.set(loop.counter.name, rounds);
    machine.set(loop.array.name, kData);
    machine.setPc(kCode);
    return machine;
}

std::uint64_t runInUnicorn(const Loop& loop) {
    uc_engine* engine = nullptr;
    uc_open(loop.architecture, loop.mode, &engine);
    uc_mem_map(engine, 0, kCode + 0x1000, UC_PROT_READ | UC_PROT_EXEC);
    uc_mem_map(engine, kData, kDataBytes, UC_PROT_READ | UC_PROT_WRITE);
    uc_mem_write(engine, kCode, loop.code.data(), loop.code.size());
    uc_reg_write(engine, loop.counter.inUnicorn, &kHotRounds);
    uc_reg_write(engine, loop.array.inUnicorn, &kData);
    uc_emu_start(engine, kCode, kCode + loop.code.size(), 0, 0);
    std::uint64_t product = 0;
    uc_reg_read(engine, loop.product.inUnicorn, &product);
    uc_close(engine);
    return product;
}

void measureRestoring(const Loop& loop) {
    constexpr int kRepeats = 50'000;
    const std::uint64_t end = kCode + loop.code.size();
    glassbox::Machine machine = prepare(loop, 1000 / kLoopInstructions);
    const glassbox::Snapshot start = machine.snapshot();
    const auto [restoring] = bestSeconds([&] {
        for (int repeat = 0; repeat < kRepeats; ++repeat) {
            machine.restore(start);
            machine.runTo(end);
        }
    });
    fmt::print("{}: {:.0f} restores a second, with {} steps each\n", loop.name, kRepeats / restoring,
               machine.steps());
}

// Returns whether both computed the same.
bool measureHot(const Loop& loop, const char* kind) {
    std::uint64_t ours = 0, theirs = 0;
    const auto runHere = [&] {
        glassbox::Machine machine = prepare(loop, kHotRounds);
        machine.runTo(kCode + loop.code.size());
        ours = machine.get(loop.product.name);
    };
    const auto [here, there] = bestSeconds(runHere, [&] { theirs = runInUnicorn(loop); });
    fmt::print("{}, {}: {:.3f} s, and {:.3f} s in Unicorn: {:.1f} times{}\n", loop.name, kind, here, there,
               there / here, ours == theirs ? "" : ", BUT THE RESULTS DIFFER");
    return ours == theirs;
}

}  // namespace

int main() {
    const Bytes a64{0x23, 0x78, 0x62, 0xf8, 0x63, 0x00, 0x00, 0xca, 0x84, 0x0c, 0x02,
                    0x9b, 0x24, 0x78, 0x22, 0xf8, 0x42, 0x04, 0x00, 0x91, 0x42, 0x24,
                    0x40, 0x92, 0x00, 0x04, 0x00, 0xf1, 0x21, 0xff, 0xff, 0x54};
    const Bytes x86{0x48, 0x6b, 0xc0, 0x21, 0x48, 0x03, 0x04, 0xd7, 0x48, 0x31, 0xc8, 0x48, 0x89, 0x04,
                    0xd7, 0xff, 0xc2, 0x81, 0xe2, 0xff, 0x03, 0x00, 0x00, 0x48, 0xff, 0xc9, 0x75, 0xe4};
    bool areSame = true;
    for (Loop loop : {Loop{"a64",
                           glassbox::Isa::A64,
                           UC_ARCH_ARM64,
                           UC_MODE_ARM,
                           {"x0", UC_ARM64_REG_X0},
                           {"x1", UC_ARM64_REG_X1},
                           {"x4", UC_ARM64_REG_X4},
                           a64,
                           {0x1f, 0x20, 0x03, 0xd5},
                           12},
                      Loop{"x86-64",
                           glassbox::Isa::X86_64,
                           UC_ARCH_X86,
                           UC_MODE_64,
                           {"rcx", UC_X86_REG_RCX},
                           {"rdi", UC_X86_REG_RDI},
                           {"rax", UC_X86_REG_RAX},
                           x86,
                           {0x0f, 0x1f, 0x40, 0x00},
                           11}}) {
        measureRestoring(loop);
        areSame &= measureHot(loop, "with the store");
        std::ranges::copy(loop.nop, loop.code.begin() + loop.storeOffset);
        areSame &= measureHot(loop, "without it");
    }
    return areSame ? 0 : 1;
}
