#include <catch2/catch.hpp>
#include <cstring>

#include "cpu/x86/x86_cpu.h"
#include "emu/bus.h"
#include "tests/x86_host/machine.h"

namespace glassbox::x86::test {
namespace {

// Physical memory, by pages.
enum Frame : u64 { FlatTables = 0, Root = 2, Code = Root + 4, Data, FrameCount };

void loadVectors(SimdState& simd, const VectorImage& image) {
    simd.x87.setControlWord(image.control);
    simd.x87.setStatusWord(image.status);
    simd.x87.setAbridgedTags(image.tags);
    simd.setMxcsr(image.mxcsr);
    for (unsigned index = 0; index < kStackDepth; ++index) {
        simd.st(index) = image.st[index];
    }
    for (unsigned index = 0; index < kVectorCount; ++index) {
        simd.ymm[index] = {image.xmm[index][0], image.xmm[index][1], image.ymmHigh[index][0],
                           image.ymmHigh[index][1]};
    }
}

VectorImage imageOf(const SimdState& simd) {
    VectorImage image{.control = static_cast<u16>(simd.x87.control),
                      .status = simd.x87.statusWord(),
                      .tags = simd.x87.abridgedTags(),
                      .mxcsr = simd.mxcsr()};
    for (unsigned index = 0; index < kStackDepth; ++index) {
        image.st[index] = {simd.st(index)[0], simd.st(index)[1] & lowMask(16)};
    }
    for (unsigned index = 0; index < kVectorCount; ++index) {
        image.xmm[index] = {simd.ymm[index][0], simd.ymm[index][1]};
        image.ymmHigh[index] = {simd.ymm[index][2], simd.ymm[index][3]};
    }
    return image;
}

class Emulator final : public Machine {
public:
    explicit Emulator(emu::Engine engine)
        : engine_(engine), executor_(bus_, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
        constexpr u64 kUser = 0x25, kWritable = 0x42, kNoExecute = u64{1} << 63;
        bus_.mapRam(0, ram_.size());
        for (unsigned level = 3; level > 0; --level) {
            setEntry(level, kCodePage, (Code - level) * kPageBytes | kUser | kWritable);
        }
        setEntry(0, kCodePage, Code * kPageBytes | kUser);
        setEntry(0, kDataPage, Data * kPageBytes | kUser | kWritable | kNoExecute);
    }
    ~Emulator() override { CHECK((executor_.stats().generatedEntries > 0) == (engine_ == emu::Engine::Jit)); }

    void load(std::span<const u8> code) override { fillCodePage(page(Code), code); }

    Snapshot run(const Snapshot& start, bool is64Bit) override {
        constexpr u64 kAmpleSteps = 10'000;
        cpu_.resetToFlatUserMode(start.rip, FlatTables);
        State& state = cpu_.state();
        state.cr3 = Root * kPageBytes;
        state.efer |= efer::kNxe;
        if (!is64Bit) {
            state.segments[Cs].attributes ^= attribute::kLong | attribute::kBig;
            state.segments[Ds] = state.segments[Es] = state.segments[Ss];
        }
        state.gpr = start.gpr;
        state.setFlags(start.flags);
        loadVectors(state.simd, start.vectors);
        std::ranges::copy(start.data, page(Data).begin());

        executor_.run(cpu_, kAmpleSteps);

        Snapshot end{state.gpr,           cpu_.pc(), state.flags(),
                     imageOf(state.simd), {},        cpu_.fatalFault().exception};
        std::ranges::copy(ram_.view(Data * kPageBytes, kPageBytes), end.data.begin());
        return end;
    }

private:
    std::span<u8> page(u64 frame) { return ram_.modify(frame * kPageBytes, kPageBytes); }

    void setEntry(unsigned level, u64 address, u64 entry) {
        std::memcpy(&page(Code - 1 - level)[bitField(address, 12 + 9 * level, 9) * sizeof entry], &entry,
                    sizeof entry);
    }

    emu::Engine engine_;
    emu::Clock clock_;
    emu::Ram ram_{FrameCount * kPageBytes};
    emu::Bus bus_{ram_};
    X86Cpu cpu_{*findModel("max"), clock_, bus_};
    emu::Executor executor_;
};

}  // namespace

std::unique_ptr<Machine> makeEmulator(emu::Engine engine) { return std::make_unique<Emulator>(engine); }

}  // namespace glassbox::x86::test
