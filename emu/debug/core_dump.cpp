#include "emu/debug/core_dump.h"

#include <elf.h>

#include "emu/debug/text.h"

namespace glassbox::emu {

namespace {

// Linux's struct elf_prstatus. A name that the CPU does not know stands for zero.
struct StatusLayout {
    u16 machine;
    unsigned wordBytes, idOffset, registerOffset, bytes;
    std::string_view registers;
};

constexpr StatusLayout kAmd64{
    EM_X86_64,
    8,
    32,
    112,
    336,
    "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi - rip cs rflags rsp ss "
    "fs_base gs_base ds es fs gs"};
constexpr StatusLayout kI386{EM_386, 4,   24,
                             72,     144, "rbx rcx rdx rsi rdi rbp rax ds es fs gs - rip cs rflags rsp ss"};
constexpr StatusLayout kArm64{
    EM_AARCH64,
    8,
    32,
    112,
    392,
    "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 "
    "x23 x24 x25 x26 x27 x28 x29 x30 sp pc nzcv|daif|currentel|spsel"};
constexpr StatusLayout kArm{EM_ARM, 4,   24,
                            72,     148, "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 pc cpsr"};

u64 valueOf(const Cpu& cpu, std::string_view names) {
    u64 value = 0;
    for (const std::string& name : split(names, "|")) {
        const std::optional<unsigned> index = cpu.findRegister(name);
        value |= index ? cpu.readRegister(*index).low() : 0;
    }
    return value;
}

const StatusLayout& layoutOf(const Cpu& cpu) {
    constexpr unsigned kLongModeIsActive = 10;
    if (cpu.findRegister("rax")) {
        return bitSet(valueOf(cpu, "efer"), kLongModeIsActive) ? kAmd64 : kI386;
    }
    return cpu.findRegister("x0") ? kArm64 : kArm;
}

template <typename Object>
void append(std::vector<u8>& bytes, const Object& object) {
    const auto raw = std::bit_cast<std::array<u8, sizeof object>>(object);
    bytes.insert(bytes.end(), raw.begin(), raw.end());
}

std::vector<u8> notesOf(Machine& machine) {
    const StatusLayout& layout = layoutOf(*machine.cpus().front());
    std::vector<u8> notes;
    for (const std::unique_ptr<Cpu>& cpu : machine.cpus()) {
        append(notes, Elf64_Nhdr{sizeof "CORE", layout.bytes, NT_PRSTATUS});
        append(notes, std::array<char, 8>{"CORE"});
        std::vector<u8> status(layout.bytes);
        status[layout.idOffset] = static_cast<u8>(cpu->index() + 1);
        unsigned offset = layout.registerOffset;
        for (const std::string& name : split(layout.registers, " ")) {
            for (unsigned byte = 0; byte < layout.wordBytes; ++byte) {
                status[offset++] = static_cast<u8>(valueOf(*cpu, name) >> 8 * byte);
            }
        }
        notes.insert(notes.end(), status.begin(), status.end());
    }
    return notes;
}

// Debuggers want the class that goes with the CPU's width.
template <typename Header, typename Segment>
std::vector<u8> headersOf(const StatusLayout& layout, std::span<const Bus::Span> ram, u64 noteBytes) {
    Header header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                    sizeof(Header) == sizeof(Elf64_Ehdr) ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = layout.machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Header),
        .e_ehsize = sizeof(Header),
        .e_phentsize = sizeof(Segment)};
    header.e_phnum = 1 + ram.size();
    std::vector<u8> bytes;
    append(bytes, header);
    u64 offset = sizeof header + header.e_phnum * sizeof(Segment);
    const auto add = [&](u32 type, u64 address, u64 size) {
        Segment segment{.p_type = type};
        segment.p_offset = std::exchange(offset, offset + size);
        segment.p_vaddr = segment.p_paddr = address;
        segment.p_filesz = segment.p_memsz = size;
        append(bytes, segment);
    };
    add(PT_NOTE, 0, noteBytes);
    for (const Bus::Span& span : ram) {
        add(PT_LOAD, span.base, span.bytes);
    }
    return bytes;
}

}  // namespace

void writeCoreDump(Machine& machine, const File& file) {
    constexpr u64 kFirstPrivateSpace = u64{1} << 52;  // Of SMM or the Secure state.
    std::vector<Bus::Span> ram = machine.bus().view(false).ram;
    std::erase_if(ram, [](const Bus::Span& span) { return span.base >= kFirstPrivateSpace; });
    const StatusLayout& layout = layoutOf(*machine.cpus().front());
    const std::vector<u8> notes = notesOf(machine);
    const bool isNarrow = layout.wordBytes == 4 && ram.back().base + ram.back().bytes <= u64{1} << 32;
    file.write(isNarrow ? headersOf<Elf32_Ehdr, Elf32_Phdr>(layout, ram, notes.size())
                        : headersOf<Elf64_Ehdr, Elf64_Phdr>(layout, ram, notes.size()));
    file.write(notes);
    for (const Bus::Span& span : ram) {
        file.write(machine.bus().ram().view(span.offset, span.bytes));
    }
}

}  // namespace glassbox::emu
