// Where Glassbox has to say more than Zydis does.
#include <catch2/catch.hpp>

#include "cpu/x86/decoder.h"
#include "cpu/x86/x86_cpu.h"
#include "emu/bus/bus.h"
#include "emu/processor/inspector.h"

namespace glassbox::x86 {
namespace {

using Code = std::vector<u8>;

constexpr Mode kProtected{.operation = Operation::Protected, .bigCode = 1, .bigStack = 1};

bool hasRow(const std::string& modelText, const Code& code) {
    const Model model = parseModel(modelText);
    const Decoder decoder{model};
    ZydisDecodedInstruction info;
    REQUIRE(ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(&decoder.zydis(kProtected), nullptr, code.data(), code.size(), &info)));
    return decoder.find(info, kProtected) != nullptr;
}

emu::Disassembly disassemble(const Code& code, u64 pc = 0, u64 segmentBase = 0) {
    emu::Clock clock;
    emu::Ram ram{1 << 20};
    emu::Bus bus{ram};
    const X86Cpu cpu{*findModel("max"), clock, bus};
    return cpu.inspector().disassemble(code, {pc, segmentBase, std::bit_cast<u64>(kProtected)});
}

TEST_CASE("an instruction needs its feature even where its ISA set is an older one") {
    const auto [feature, code] = GENERATE(table<std::string, Code>({
        {"pclmulqdq", {0xc4, 0xe3, 0x79, 0x44, 0xc0, 0x00}},  // vpclmulqdq xmm0, xmm0, xmm0, 0
        {"cmov", {0xdb, 0xf1}},                               // fcomi st0, st1
        {"fpu", {0xdb, 0xf1}},                                // fcomi st0, st1
        {"fpu", {0xda, 0xc1}},                                // fcmovb st0, st1
        {"fpu", {0xdb, 0x08}},                                // fisttp dword [eax]
        {"sse", {0x0f, 0x70, 0xc0, 0x00}},                    // pshufw mm0, mm0, 0
        {"sse", {0x0f, 0xe0, 0xc0}},                          // pavgb mm0, mm0
    }));
    CHECK(hasRow("max", code));
    CHECK_FALSE(hasRow("max,-" + feature, code));
}

TEST_CASE("the target of a 32-bit jump is shown wrapped") {
    const emu::Disassembly toHigherHalf = disassemble({0xe9, 0xfb, 0xff, 0xff, 0xbf}, 0x100000);
    CHECK(toHigherHalf.text == "jmp 0xc0100000");
    CHECK(toHigherHalf.target == 0xc0100000);

    const emu::Disassembly inWrappedSegment = disassemble({0xeb, 0xfe}, 0x100000, 0x40000000);
    CHECK(inWrappedSegment.text == "jmp 0xc0100000");
    CHECK(inWrappedSegment.target == 0x100000);
}

TEST_CASE("a memory operand shows its size where nothing else gives it") {
    CHECK(disassemble({0xfe, 0x00}).text == "inc byte ptr [eax]");
    CHECK(disassemble({0xf7, 0x10}).text == "not dword ptr [eax]");
    CHECK(disassemble({0xdd, 0x00}).text == "fld qword ptr [eax]");
    CHECK(disassemble({0x01, 0x00}).text == "add [eax], eax");
}

}  // namespace
}  // namespace glassbox::x86
