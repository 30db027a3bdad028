// Generated code keeps the x87's stack in the host's own unit, so comparing the engines on whole programs
// also compares the reference with hardware. tests/differential has single instructions.
#include <Zydis/Decoder.h>

#include <random>

#include "cpu/x86/x86_cpu.h"
#include "emu/bus/bus.h"
#include "tests/cpu/engines.h"

namespace glassbox::x86 {
namespace {

using Code = std::vector<u8>;

// RBX points at the operands, which straddle two pages, and RSI at some that straddle the end of RAM.
constexpr u64 kRamBytes = 0x10000, kCode = 0x4000, kOperands = 0x9000, kControlWords = 0xa000,
              kImage = 0xb000;
constexpr u8 kOperandBytes = 0x80;

class Programs {
public:
    explicit Programs(unsigned seed) : random_(seed) {}

    unsigned below(unsigned limit) { return random_() % limit; }

    // A loop that runs until it faults.
    Code next() {
        Code code;
        for (unsigned count = 1 + below(40); count > 0; --count) {
            const Code more = instruction();
            code.insert(code.end(), more.begin(), more.end());
        }
        const auto back = static_cast<u32>(-(code.size() + 5));
        code.insert(code.end(), {0xe9, static_cast<u8>(back), static_cast<u8>(back >> 8), 0xff, 0xff});
        return code;
    }

    // At any offset and in any format, these give ordinary numbers as well as every odd kind.
    Code operands() {
        constexpr std::array<u8, 12> kBytes{0, 0, 0, 0, 1, 0x3f, 0x3f, 0x40, 0x7f, 0x80, 0xc0, 0xff};
        Code bytes(2 * kOperandBytes);
        for (u8& byte : bytes) {
            byte = below(4) == 0 ? random_() : kBytes[below(kBytes.size())];
        }
        return bytes;
    }

    Code controlWords() {
        Code bytes;
        while (bytes.size() < kOperandBytes) {
            bytes.insert(bytes.end(), {static_cast<u8>(below(8) == 0 ? random_() : kAllExceptions), byte()});
        }
        return bytes;
    }

private:
    u8 byte() { return random_(); }

    // PADDB and MOVQ, most often with an EMMS after them.
    Code mmxInstructions() {
        Code code;
        for (unsigned count = 1 + below(6); count > 0; --count) {
            const u8 opcode = std::array<u8, 3>{0xfc, 0x6f, 0x7f}[below(3)];
            const u8 first = below(3) << 3;
            if (below(3) != 0) {
                code.insert(code.end(), {0x0f, opcode, static_cast<u8>(0xc0 | first | below(3))});
            } else {
                code.insert(
                    code.end(),
                    {0x0f, opcode, static_cast<u8>(0x40 | first | (below(8) == 0 ? Rsi : Rbx)), byte()});
            }
        }
        if (below(4) != 0) {
            code.insert(code.end(), {0x0f, 0x77});
        }
        return code;
    }

    // FLDENV, FRSTOR and FLDCW would mostly unmask exceptions, so they are left out of the random ones.
    Code instruction() {
        const u8 opcode = 0xd8 + below(8);
        const u8 extension = below(8) << 3;
        const bool loadsControl = (opcode == 0xd9 || opcode == 0xdd) && (extension & 0x30) == 0x20;
        switch (below(32)) {
            case 0: return {0xd9, 0x6f, static_cast<u8>(2 * below(kOperandBytes / 2))};  // fldcw [rdi + n]
            case 1: return {0xdf, 0xe0, 0x01, 0xc2};                              // fnstsw ax; add edx, eax
            case 2: return {static_cast<u8>(0x70 + below(16)), 2, 0xd9, 0xe8};    // jcc over fld1
            case 3: return {0x0f, 0xae, 0x45, 0};                                 // fxsave [rbp]
            case 4: return below(2) == 0 ? mmxInstructions() : Code{0xdb, 0xe2};  // Or fnclex.
            case 5: return {0xe8, 2, 0, 0, 0, 0xeb, 3, 0xd9, 0xc9, 0xc3};         // A call of fxch.
            case 6: return {0xdd, 0xc7};                                          // ffree st7
            case 7: return {0xd9, static_cast<u8>(below(2) == 0 ? 0xf5 : 0xf8)};  // fprem1 or fprem
            case 8:
            case 9: return {0xdd, 0xc7, 0xd9, 0x43, byte()};  // ffree st7; fld dword [rbx + n]
            default: break;
        }
        const Code code =
            below(2) == 0 || loadsControl
                ? Code{opcode, static_cast<u8>(0xc0 | extension | below(below(2) == 0 ? 2 : 8))}
                : Code{opcode, static_cast<u8>(0x40 | extension | (below(40) == 0 ? Rsi : Rbx)), byte()};
        return isDefined(code) ? code : instruction();
    }

    static bool isDefined(const Code& code) {
        ZydisDecoder decoder;
        ZydisDecodedInstruction info;
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        return ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &info));
    }

    std::mt19937 random_;
};

class Rig {
public:
    explicit Rig(emu::Engine engine)
        : executor(bus, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
        bus.mapRam(0, kRamBytes);
    }

    void start(const Code& code, u16 control) {
        bus.copyToGuest(kCode, code);
        cpu.resetToFlatUserMode(kCode, 0);
        State& state = cpu.state();
        state.simd.x87.setControlWord(control);
        state.cr0 &= ~cr0::kNe;  // Unmasked exceptions then do not end the program.
        state.gpr[Rbx] = kOperands;
        state.gpr[Rsi] = kRamBytes;
        state.gpr[Rdi] = kControlWords;
        state.gpr[Rbp] = state.gpr[Rsp] = kImage;
    }

    std::vector<u64> outcome() {
        std::vector<u64> words{cpu.steps(), static_cast<u64>(clock.now().count())};
        for (unsigned index = 0; index < cpu.registers().size(); ++index) {
            const ir::Bits bits = cpu.readRegister(index);
            words.insert(words.end(), {bits.words[0], bits.words[1]});
        }
        const X87Pointers& pointers = cpu.state().simd.pointers;
        words.insert(words.end(), {pointers.ip, pointers.dataPointer, pointers.opcode});
        return words;
    }

    bool hasMemoryOf(const Rig& other) const {
        return std::ranges::equal(ram.view(0, kRamBytes), other.ram.view(0, kRamBytes));
    }

    emu::Clock clock;
    emu::Ram ram{kRamBytes};
    emu::Bus bus{ram};
    X86Cpu cpu{*findModel("max"), clock, bus};
    emu::Executor executor;
};

TEST_CASE("random x87 programs end alike on both engines, wherever they stop or fault") {
    REQUIRE(emu::hostSupportsJit());
    const char* scale = std::getenv("GLASSBOX_FUZZ_SCALE");
    Programs programs{Catch::rngSeed()};
    Rig interpreted{emu::Engine::Interpreter};
    Rig compiled{emu::Engine::Jit};
    unsigned faults = 0;
    for (unsigned round = 0; round < 300 * (scale != nullptr ? std::stoul(scale) : 1); ++round) {
        const Code code = programs.next();
        const Code operands = programs.operands();
        const Code controlWords = programs.controlWords();
        const u16 control = programs.below(2) == 0 ? fcw::kDefault : programs.below(UINT16_MAX);
        // Whole regions run only while 384 steps are left, and single instructions after that.
        const unsigned steps = 385 + programs.below(400);
        for (Rig* rig : {&interpreted, &compiled}) {
            rig->bus.copyToGuest(kOperands - kOperandBytes, operands);
            rig->bus.copyToGuest(kControlWords, controlWords);
            rig->start(code, control);
            rig->executor.run(rig->cpu, steps);
        }
        CAPTURE(Catch::rngSeed(), round, code);
        REQUIRE(compiled.outcome() == interpreted.outcome());
        REQUIRE(compiled.hasMemoryOf(interpreted));
        faults += compiled.cpu.isIdle() ? 1 : 0;
    }
    CHECK(faults > 10);
    CHECK(compiled.executor.stats().generatedSteps > compiled.executor.stats().interpretedSteps);
}

}  // namespace
}  // namespace glassbox::x86
