// Targets: the files and the text that Glassbox reads.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "devices/boards/bare.h"
#include "emu/debug/expression.h"
#include "emu/saved/machine_state.h"
#include "frontend/conform/test_file.h"
#include "frontend/gdb/stub.h"
#include "frontend/options/saved_options.h"
#include "tests/hardening/target.h"

namespace glassbox::hardening {

namespace {

std::vector<Bytes> texts(std::initializer_list<std::string_view> list) {
    std::vector<Bytes> seeds;
    for (const std::string_view text : list) {
        seeds.push_back(Bytes{}.text(text));
    }
    return seeds;
}

std::vector<std::string> linesOf(Dice& dice) {
    std::vector<std::string> lines{""};
    for (const u8 letter : dice.rest()) {
        if (letter == '\n') {
            lines.emplace_back();
        } else {
            lines.back().push_back(static_cast<char>(letter));
        }
    }
    return lines;
}

void loadKernel(Dice& dice) {
    constexpr std::array kBoards{
        "-M virt", "-M virt -cpu cortex-a15", "-M pc -vga none -bios " ROMS "/pc/bios.bin",
        "-M virt,secure=on -bios " ROMS "/hello.img -device loader,file=kernel,cpu-num=0"};
    const char* board = dice.choose(kBoards);
    save("kernel", dice.rest());
    build(fmt::format("{} -m 16 -nic none -kernel kernel -initrd kernel -append words", board));
}

std::vector<Bytes> kernels() {
    std::vector<Bytes> seeds{Bytes{0}.add(load(ROMS "/hello.elf")), Bytes{0}.add(load(ROMS "/hello.img")),
                             Bytes{1}.zeros(0x24).le(4, 0x016f'2818).le(4, 0).le(4, 0x100).zeros(0xd0),
                             Bytes{2}
                                 .zeros(0x1f1)
                                 .le(1, 1)
                                 .zeros(12)
                                 .le(2, 0xaa55)
                                 .le(2, 0x6aeb)
                                 .text("HdrS")
                                 .le(2, 0x20f)
                                 .zeros(9)
                                 .le(1, 1)
                                 .zeros(0x600)};
    seeds.push_back(Bytes{3}.add(load(ROMS "/hello.elf")));
    seeds.push_back(Bytes{3}.text(":020000044000BA\n:0100000041BE\n:0400000540000000B7\n:00000001FF\n"));
    for (const char* name :
         {"multiboot1.elf", "multiboot1.bin", "multiboot2.elf", "multiboot2.bin", "pvh.elf"}) {
        seeds.push_back(Bytes{2}.add(load(fmt::format(ROMS "/pc/{}", name))));
    }
    return seeds;
}

void lookInto(const emu::Value& value, unsigned depth) {
    emu::valueText(value);
    for (const emu::Value& child : depth != 0 ? value.children() : std::vector<emu::Value>{}) {
        lookInto(child, depth - 1);
    }
}

// The guest is sound, and only the copy that describes it is damaged.
void useSymbols(Dice& dice) {
    const auto machine = build("-M virt -m 16 -nic none -kernel " ROMS "/source/arm.elf");
    machine->run(nowhere(), dice.number(2) % 8192);
    save("symbols", dice.rest());
    emu::Symbols symbols;
    symbols.attach(*machine);
    symbols.load("symbols");
    for (const emu::StackFrame& frame : emu::callStack(*machine, symbols)) {
        for (const auto variablesOf : {emu::argumentsOf, emu::localsOf, emu::globalsOf}) {
            for (const emu::Value& value : variablesOf(frame)) {
                lookInto(value, 1);
            }
        }
    }
    symbols.forEachLineRow([&](const emu::Symbols::LineRow& row) { symbols.afterPrologue(row.begin); });
    symbols.addressesOf("tasks.c:70");
    symbols.addressesOf("Ring::push");
    emu::Expression{"((struct Task *) tasks)->next[1].ticks + READY", *machine, symbols}.value().text();
}

std::vector<Bytes> symbolFiles() {
    return {Bytes{}.le(2, 3900).add(load(ROMS "/source/arm.elf")),
            Bytes{}.le(2, 4400).add(load(ROMS "/source/arm.elf")),
            Bytes{}.le(2, 2000).add(load(ROMS "/source/arm-plugin.o")),
            Bytes{0, 0}.text("40080000 T _ZN4RingIiE4pushEi\n40080100 t _RNvNtCs1_2os5sched4tick\n")};
}

void useQcow2(Dice& dice) {
    const u64 place = dice.number(4);
    Bytes image = Bytes{}.add(dice.rest());
    if (image.size() >= 16) {  // A backing file could be any file of the host's.
        devices::storeLittleEndian(image, 8, 8, 0);
    }
    save("image", image);
    const auto disk = emu::openDiskImage(
        "image",
        {.path = "image", .format = emu::DiskSpec::Format::Qcow2, .cache = emu::DiskSpec::Cache::Unsafe});
    Bytes sectors(3000, 0x5a);
    for (const u64 offset : {u64{0}, place * 512 % (disk->size() + 1)}) {
        disk->nextData(offset);
        disk->zero(offset, std::min<u64>(disk->size() - offset, 200'000), emu::Disk::Room::Release);
        disk->read(offset, sectors);
        if (offset + sectors.size() <= disk->size()) {
            disk->write(offset, sectors);
        }
    }
}

std::vector<Bytes> images() {
    std::vector<Bytes> seeds;
    save("raw", Bytes(2048, 'x').zeros(30720));
    for (const char* options : {"-o compat=0.10", "-c -o refcount_bits=2", "-c -o compression_type=zstd"}) {
        scratch().shell(fmt::format(
            "qemu-img convert -O qcow2 -o cluster_size=512 {} raw seed && qemu-img snapshot -c s seed",
            options));
        seeds.push_back(Bytes(4, 1).add(load(scratch().root / "seed")));
    }
    return seeds;
}

// Checksums would stop nearly every change, so a record's data is put into a sound file too.
void openSaved(Dice& dice) {
    const bool isWrapped = dice.number(1) % 2 != 0;
    if (isWrapped) {
        emu::ArchiveWriter archive{"snapshot", "saved"};
        archive.add("machine", emu::noFields, dice.rest());
        archive.publish(false);
    } else {
        save("saved", dice.rest());
    }
    const emu::ArchiveReader archive{"snapshot", "saved"};
    for (const emu::ArchiveReader::Record& record : archive.records()) {
        archive.data(record);
    }
    frontend::loadOptions(archive);
}

std::vector<Bytes> savedFiles() {
    std::vector<Bytes> seeds;
    for (const char* name : {"virt-devices-1.snapshot", "q35-1.snapshot", "pc-1.recording"}) {
        const emu::ArchiveReader archive{"seed", fmt::format(SAMPLES "/frontend/kept/{}", name)};
        seeds.push_back(Bytes{0}.add(load(archive.path())));
        seeds.push_back(Bytes{1}.add(archive.data(archive.require("machine"))));
    }
    return seeds;
}

void readSuite(Dice& dice) {
    constexpr std::array kNames{"cases.jsonl", "40.MOO", "40.json", "f32_add.txt"};
    const char* name = dice.choose(kNames);
    save(name, dice.rest());
    const conform::Selection selection{.isas = {"x86-64", "x86-16"}};
    for (conform::TestFile file{{name}, selection}; file.next();) {
    }
}

std::vector<Bytes> suites() {
    const auto chunk = [](std::string_view tag, const Bytes& contents) {
        return Bytes{}.text(tag).le(4, contents.size()).add(contents);
    };
    const Bytes state = chunk("REGS", Bytes{}.le(2, 0x3fff).zeros(28))
                            .add(chunk("RAM ", Bytes{}.le(4, 1).le(4, 0).le(1, 0x40)));
    const Bytes test = Bytes(4)
                           .add(chunk("NAME", Bytes{}.le(4, 1).text("a")))
                           .add(chunk("BYTS", Bytes{1, 0, 0, 0, 0x40}))
                           .add(chunk("INIT", state))
                           .add(chunk("FINA", state));
    return {
        Bytes{0}.text(
            R"({"name":"a","isa":"x86-64","code":"90","initial":{"regs":{"rax":"0x1"},"ram":{"0x20000":"00"}},)"
            R"("final":{"regs":{},"ram":{},"mask":{"rflags":"0x1"}}})"),
        Bytes{1}.add(chunk("MOO ", Bytes{1, 0, 0, 0, 1, 0, 0, 0}.text("8086"))).add(chunk("TEST", test)),
        Bytes{2}.text(R"([{"name":"a","bytes":[64],"initial":{"regs":{"ax":1,"cs":0,"ip":0},"ram":[[0,64]]},)"
                      R"("final":{"regs":{"ax":2},"ram":[]}}])"),
        Bytes{3}.text("3F800000 40000000 40400000 00\n")};
}

// Each line goes both as it is and as a sound packet.
void talkToGdbStub(Dice& dice) {
    const auto machine = devices::BareBoard{dice.choose(devices::BareBoard::kIsas), false, [] {}}.build(
        {.codeCacheBytes = 8 << 20});
    machine->boot();
    emu::Symbols symbols;
    emu::RunControl control{*machine, nowhere(), {.reboots = false, .stepLimit = 2000}};
    emu::Debugger debugger{control, [&symbols]() -> emu::Symbols& { return symbols; }, {}};
    const emu::FileClaims noFiles;
    frontend::Shell shell{noFiles};
    gdb::Stub stub{debugger, shell};
    for (std::string line : linesOf(dice)) {
        stub.receive(line);
        if (line.starts_with("monitor ")) {
            line = fmt::format("qRcmd,{:02x}", fmt::join(Bytes{}.text(line.substr(8)), ""));
        }
        stub.receive(fmt::format("${}#{:02x}", line, std::accumulate(line.begin(), line.end(), 0U) & 0xff));
        debugger.advance();
        debugger.pause();
        stub.reportStop();
        stub.takeOutput();
    }
}

std::vector<Bytes> packets() {
    return texts(
        {"0qSupported:swbreak+\n?\ng\np1\nP1=0100000000000000\nm10000,10\nM10000,2:9090\nX10000,1:}]\ns\nD",
         "3qXfer:features:read:target.xml:0,fff\nZ0,10004,1\nZ2,10100,4\nvCont;s:1;c\nz0,10004,1\nHg1\nT1\nk",
         "5monitor ir\nmonitor walk u8[pc + 1] << 2\nmonitor step-op\nmonitor host\nmonitor tables\nbs\nG00",
         "1monitor disassemble (pc ^ 5) / -1\nmonitor registers\nmonitor stack\nqfThreadInfo\n$g#67+-"});
}

// Without a slash, no word names a file outside the folder.
void parseCommandLine(Dice& dice) {
    std::vector<std::string> words = linesOf(dice);
    for (std::string& word : words) {
        std::ranges::replace(word, '/', '_');
    }
    frontend::parseRunOptions(std::vector<std::string_view>(words.begin(), words.end()), {},
                              frontend::Face::Plain);
}

std::vector<Bytes> commandLines() {
    std::vector<Bytes> lines = texts({
        "-M q35,accel=tcg -cpu max,+avx,-sse3,vendor=AuthenticAMD -m 1.5G -smp 2,cores=2 -boot order=dc",
        "-drive file=a,,b,if=none,id=d,format=qcow2 -device ide-hd,drive=d,bus=ide.1,bootindex=1 -fda f",
        "-nic user,model=virtio,mac=2:0:0:0:0:1,hostfwd=udp::1-:2,net=10.1.0.0 -net nic -cdrom c",
        "-M virt -chardev socket,id=c,port=1,server -serial mon:chardev:c -semihosting-config arg=a",
        "-virtfs local,path=.,mount_tag=t -device virtio-rng,addr=1f.7 -rtc base=2006-06-17",
        "-gdb tcp:[::1]:2 -d int -dfilter 1+2 --pass-on=^a+ --timeout=.5",
    });
    for (Bytes& line : lines) {
        std::ranges::replace(line, ' ', '\n');
    }
    return lines;
}

constexpr std::array kTargets{
    Target{"kernels", loadKernel, kernels},          Target{"qcow2", useQcow2, images},
    Target{"saved", openSaved, savedFiles},          Target{"suites", readSuite, suites},
    Target{"symbols", useSymbols, symbolFiles},      Target{"gdb", talkToGdbStub, packets},
    Target{"flags", parseCommandLine, commandLines},
};

}  // namespace

std::span<const Target> parserTargets() { return kTargets; }

}  // namespace glassbox::hardening
