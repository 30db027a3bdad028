#pragma once

#include <map>
#include <optional>

#include "cpu/x86/system/descriptor.h"
#include "tests/differential/x86_system/case.h"
#include "tests/differential/x86_system/dice.h"

namespace glassbox::x86::system_fuzz {

// The pages of the arena. Paging maps each at its own address, and at some others.
namespace page {
inline constexpr u64 kIdt = 0, kGdt = 0x1000, kLdt = 0x2000, kTss = 0x3000, kOtherTasks = 0x4000,
                     kCode = 0x5000, kKernelLanding = 0x6000, kUserLanding = 0x7000, kKernelStack = 0x8000,
                     kUserStack = 0x9000, kData = 0xa000, kSecondData = 0xb000, kPml4 = 0xc000,
                     kPdpt = 0xd000, kDirectory = 0xe000, kTable = 0xf000;
}

enum class CpuMode : u8 {
    Real,
    Virtual8086,
    Protected16,
    Protected32,
    Compatible16,
    Compatible32,
    Long,
    Count
};

// How often each part of the machine around the instruction is spoilt: once in so many times.
struct Odds {
    u64 segments = 60;
    u64 handlers = 400;
    u64 pages = 400;
    u64 debugging = 24;  // This is how often it is on.
};

// A segment, and the offset in it of something in the arena.
struct Place {
    CachedSegment segment;
    u64 offset;
};

// What ModRM names.
struct Operand {
    std::vector<u8> prefixes;
    u8 modRm;
    std::optional<u64> physical;
};

// A valid machine in the making, to which a family adds an instruction and what that needs. Whatever is made
// may come out twisted: wrong in one respect, or at the very edge of what is right.
class World {
public:
    World(Dice& source, CpuMode mode, const Odds& odds, bool favoursKernel);
    Case finish();

    Dice& dice;
    Registers r{};
    Signal signal = Signal::None;
    u16 namedSelector = 0;

    unsigned cpl() const { return cpl_; }
    bool usesDescriptors() const { return !r.isReal() && !r.isVirtual8086(); }
    bool pages() const { return (r.cr0 & cr0::kPg) != 0; }
    void put(u64 physical, u64 value, unsigned bytes);
    void setRegister(unsigned number, u64 value) { r.gpr[number] = value & lowMask(r.is64Bit() ? 64 : 32); }
    // A linear address for it, with so many bits at most.
    u64 alias(u64 physical, unsigned bits);
    // An address at which code of that level may come to rest.
    u64 landing(unsigned level);
    u64 stackTop(unsigned level);

    // tables.cpp. Those that return a Place have put its descriptor into a table, where the mode has tables.
    u16 install(const CachedSegment& segment, unsigned rpl, bool mayBeLocal = true);
    Place code(unsigned level, unsigned offsetBits, bool is64Bit);
    Place stack(unsigned level, unsigned offsetBits, bool is64Bit);
    u16 anySelector();
    u16 systemSegment(SystemType type, u64 physical, u32 limit);
    u16 callGate(unsigned level);
    u16 taskGate(u16 task);
    u16 task(bool isBusy);
    void setHandler(u8 vector, unsigned gateLevel);
    void setTaskHandler(u8 vector, u16 task, unsigned gateLevel);
    Place virtual8086Place(u64 physical, unsigned reach);

    // instructions.cpp
    unsigned anyOperandBytes() { return r.is64Bit() ? dice.pick({2, 4, 8}) : dice.pick({2, 4}); }
    unsigned codeBytes() const { return r.is64Bit() || r.segments[Cs].has(attribute::kBig) ? 4 : 2; }
    // Points the segment and the register at data, and returns its physical address.
    u64 aim(SegmentId id, unsigned number, unsigned bytes, unsigned addressBits);
    Operand memory(unsigned bytes);
    Operand holding(u64 value, unsigned bytes);
    static Operand inRegister(unsigned number) { return {{}, static_cast<u8>(0xc0 | number)}; }
    // The first of them is popped first.
    void fillStack(const std::vector<u64>& values, unsigned bytes, unsigned offset = 0);
    // An operand size of 0 is the default one.
    void emit(std::initializer_list<u64> opcode, unsigned operandBytes = 0);
    void emit(std::initializer_list<u64> opcode, unsigned operandBytes, unsigned reg, const Operand& operand);
    void immediate(u64 value, unsigned bytes);

private:
    void setControls(CpuMode mode);
    void setSegments(CpuMode mode);
    void setDebugging();
    // page_tables.cpp
    void mapPages();
    u64 twistedEntry(u64 entry, unsigned bytes);
    // tables.cpp
    void setTables();
    void setHandlers();
    Place reach(u64 physical, u16 attributes, unsigned offsetBits, int extent);
    Place codeAt(u64 physical, unsigned level, unsigned offsetBits, u16 size);
    Place stackAt(u64 physical, unsigned level, unsigned offsetBits, bool is64Bit);
    u16 installRaw(u64 low, std::optional<u64> high, unsigned rpl, bool mayBeLocal);
    u64 twistedDescriptor(u64 low);
    void putGate(u8 vector, u64 low, u64 high);
    void putHandlerGate(u8 vector, const Place& handler, unsigned gateLevel, bool isWide);
    void putInnerStacks(u64 tss, bool isWide);
    u16 makeTask(bool isBusy, bool isHandler);

    const Odds odds_;
    unsigned cpl_;
    std::map<u32, u64> words_;
    std::vector<u8> code_;
    std::vector<u64> instructionAddresses_;
    u64 codeAddress_ = 0, stackAddress_ = 0;
    std::vector<u64> watchable_;          // Linear addresses that the case is likely to touch.
    std::array<u16, 2> tableEnds_{8, 0};  // Of the GDT and the LDT.
    std::optional<std::array<Place, 3>> innerStacks_;
    unsigned taskCount_ = 0;
};

inline constexpr u64 kTableOffset = 0x100;  // Of each descriptor table and TSS in its page.

}  // namespace glassbox::x86::system_fuzz
