#pragma once

#include "ir/page.h"
#include "tests/cpu/rig.h"

namespace glassbox::test {

// A 32-bit CPU in System mode, with IRQs unmasked. Short descriptors map all RAM one to one, for any use, and
// the first megabyte has small pages. The program runs in Thumb state if it starts with ".thumb".
class A32Rig : public Rig {
public:
    enum class Vector : u8 {
        Undefined = 0x04,
        Svc = 0x08,
        PrefetchAbort = 0x0c,
        DataAbort = 0x10,
        Irq = 0x18
    };

    static constexpr u64 kSections = 0x4000, kPages = 0x3000;
    static constexpr u64 kSystemMode = 0x1f, kThumb = 1 << 5, kZ = 1 << 30;

    A32Rig(emu::Engine engine, std::string_view program, std::string_view model = "cortex-a15")
        : A32Rig({.engine = engine, .compileAfter = 0, .verifyIr = true}, program, model) {}
    A32Rig(const emu::EngineOptions& options, std::string_view program, std::string_view model = "cortex-a15")
        : Rig(options, program, model) {
        for (u64 address = 0; address < kRamBytes; address += 1 << 20) {
            mapSection(address, address);
        }
        pokeWord(kSections, kPages | 0b01);
        for (u64 address = 0; address < 1 << 20; address += ir::kPageSize) {
            mapPage(address, address);
        }
        set("ttbr0", kSections);
        set("dacr", 1);
        setBits("sctlr", 1);
        set("cpsr", kSystemMode | (program.starts_with(".thumb") ? kThumb : 0));
        x(13) = kData + 0x800;
    }

    void pokeWord(u64 physical, u32 word) { poke(physical, (peek(physical) & ~lowMask(32)) | word); }
    void mapSection(u64 address, u64 physical) {
        pokeWord(kSections + (address >> 20) * 4, physical | 0xc0e);
    }
    void mapPage(u64 address, u64 physical, bool isForUsers = true) {
        pokeWord(kPages + (address >> 12) * 4, physical | (isForUsers ? 0x3e : 0x1e));
    }
    void unmapPage(u64 address) { pokeWord(kPages + (address >> 12) * 4, 0); }
    void setHandler(Vector vector, std::string_view instruction) {
        assemble(kVectors + static_cast<u64>(vector), instruction);
    }

    // Runs from the pc, and requires that it get there.
    void runTo(u64 address) {
        executor().probes().setBreakpoints({address});
        step(100'000);
        executor().probes().setBreakpoints({});
        REQUIRE(cpu.pc() == address);
    }
    void runTo(Vector vector) { runTo(kVectors + static_cast<u64>(vector)); }

    // ITSTATE, from a CPSR or an SPSR.
    u64 itStateIn(std::string_view name) const {
        return bitField(get(name), 10, 6) << 2 | bitField(get(name), 25, 2);
    }
};

}  // namespace glassbox::test
