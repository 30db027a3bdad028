#include <cstring>

#include "cpu/x86/x86_cpu.h"
#include "emu/bus/bus.h"
#include "ir/page.h"
#include "tests/differential/x86/machine.h"

namespace glassbox::x86::test {
namespace {

constexpr u64 kPageBytes = ir::kPageSize;

// Physical memory, by pages.
enum Frame : u64 {
    FlatTables = 0,
    Root = 2,
    Code = Root + 4,
    Data,
    System = Data + 2,
    FrameCount = System + 2
};

// What it takes to enter a handler, which is much faster than the triple fault of a CPU without one.
struct Kernel {
    static constexpr u64 kAddress = 0x1f'0000;
    static constexpr unsigned kVectors = 32;
    struct Frame {
        u64 rip, cs, flags, rsp, ss;
    };

    std::array<u64, 3> spare;
    Frame frame;  // At the top of the stack.
    std::array<u64, 2> gdt{0, 0x0020'9b00'0000'0000};
    std::array<u32, 26> tss;
    std::array<std::array<u64, 2>, kVectors> idt;
    alignas(
        kPageBytes) std::array<u8, kVectors> handlers;  // Apart from the stack, as stores near code are slow.

    Kernel() : spare{}, frame{}, tss{0, kAddress + offsetof(Kernel, gdt)} {
        constexpr u64 kGate = 0x8e00'0008'0000;
        handlers.fill(kHlt);
        for (unsigned vector = 0; vector < kVectors; ++vector) {
            const u64 handler = kAddress + offsetof(Kernel, handlers) + vector;
            idt[vector] = {kGate | (handler & 0xffff) | handler >> 16 << 48};
        }
    }
};

VectorImage imageOf(const SimdState& simd) {
    VectorImage image{.control = simd.x87.control,
                      .status = simd.x87.statusWord(),
                      .tags = simd.x87.tags,
                      .mxcsr = simd.mxcsr()};
    for (unsigned index = 0; index < kStackDepth; ++index) {
        image.st[index] = {simd.x87.st(index)[0], simd.x87.st(index)[1] & lowMask(16)};
    }
    for (unsigned index = 0; index < kVectorCount; ++index) {
        image.xmm[index] = {simd.ymm[index][0], simd.ymm[index][1]};
        image.ymmHigh[index] = {simd.ymm[index][2], simd.ymm[index][3]};
    }
    return image;
}

class Emulator final : public Machine {
public:
    Emulator(const Model& model, emu::Engine engine)
        : cpu_(model, clock_, bus_),
          executor_(bus_, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
        constexpr u64 kUser = 0x25, kUserBit = 4, kWritable = 0x42, kNoExecute = u64{1} << 63;
        bus_.mapRam(0, ram_.size());
        cpu_.resetToFlatUserMode(kCode, FlatTables);
        userState_ = cpu_.state();
        userState_.cr3 = Root * kPageBytes;
        userState_.efer |= efer::kNxe;
        userState_.gdt = {Kernel::kAddress + offsetof(Kernel, gdt), sizeof(Kernel::gdt) - 1};
        userState_.idt = {Kernel::kAddress + offsetof(Kernel, idt), sizeof(Kernel::idt) - 1};
        userState_.task.base = Kernel::kAddress + offsetof(Kernel, tss);
        system_ = new (ram_.modify(System * kPageBytes, sizeof(Kernel)).data()) Kernel;
        for (const u64 offset : {u64{0}, kPageBytes}) {
            setEntry(0, Kernel::kAddress + offset,
                     (System * kPageBytes + offset) | (kUser & ~kUserBit) | kWritable);
        }
        for (unsigned level = 3; level > 0; --level) {
            setEntry(level, kCode, (Code - level) * kPageBytes | kUser | kWritable);
        }
        setEntry(0, kCode, Code * kPageBytes | kUser);
        for (u64 offset = 0; offset < kDataBytes; offset += kPageBytes) {
            setEntry(0, kData + offset, (Data * kPageBytes + offset) | kUser | kWritable | kNoExecute);
        }
    }

    bool ranGeneratedCode() const override { return executor_.stats().generatedEntries > 0; }
    void load(std::span<const u8> code) override { fillCodePage(page(Code), code); }

    Snapshot run(const Snapshot& start, bool is64Bit) override {
        constexpr u64 kAmpleSteps = 10'000;
        cpu_.reset();
        cpu_.setPc(start.rip);
        State& state = cpu_.state() = userState_;
        if (!is64Bit) {
            state.segments[Cs].attributes ^= attribute::kLong | attribute::kBig;
            state.segments[Ds] = state.segments[Es] = state.segments[Ss];
        }
        state.gpr = start.gpr;
        state.setFlags(start.flags);
        loadVectors(state.simd, start.vectors);
        std::memcpy(ram_.modify(Data * kPageBytes, kDataBytes).data(), start.data.data(), kDataBytes);

        executor_.run(cpu_, kAmpleSteps);

        const u64 vector = cpu_.pc() - 1 - Kernel::kAddress - offsetof(Kernel, handlers);
        Snapshot end{state.gpr,
                     system_->frame.rip,
                     system_->frame.flags,
                     imageOf(state.simd),
                     {},
                     static_cast<Exception>(vector),
                     state.cr2};
        end.gpr[Rsp] = system_->frame.rsp;
        std::memcpy(end.data.data(), ram_.view(Data * kPageBytes, kDataBytes).data(), kDataBytes);
        return end;
    }

private:
    std::span<u8> page(u64 frame) { return ram_.modify(frame * kPageBytes, kPageBytes); }

    void setEntry(unsigned level, u64 address, u64 entry) {
        std::memcpy(&page(Code - 1 - level)[bitField(address, 12 + 9 * level, 9) * sizeof entry], &entry,
                    sizeof entry);
    }

    emu::Clock clock_;
    emu::Ram ram_{FrameCount * kPageBytes};
    emu::Bus bus_{ram_};
    X86Cpu cpu_;
    emu::Executor executor_;
    State userState_;
    const Kernel* system_;
};

}  // namespace

void loadVectors(SimdState& simd, const VectorImage& image) {
    simd.x87.setControlWord(image.control);
    simd.x87.setStatusWord(image.status);
    simd.x87.tags = image.tags;
    simd.setMxcsr(image.mxcsr);
    for (unsigned index = 0; index < kStackDepth; ++index) {
        simd.x87.st(index) = image.st[index];
    }
    for (unsigned index = 0; index < kVectorCount; ++index) {
        simd.ymm[index] = {image.xmm[index][0], image.xmm[index][1], image.ymmHigh[index][0],
                           image.ymmHigh[index][1]};
    }
}

std::unique_ptr<Machine> makeEmulator(const Model& model, emu::Engine engine) {
    return std::make_unique<Emulator>(model, engine);
}

}  // namespace glassbox::x86::test
