// Offsets and layouts are those of VIRTIO 1.1, and events those of Linux's input-event-codes.h.

#include <map>

#include "devices/pci/ecam_host.h"
#include "devices/pci/pci_host.h"
#include "devices/virtio/block.h"
#include "devices/virtio/console.h"
#include "devices/virtio/entropy.h"
#include "devices/virtio/input.h"
#include "devices/virtio/network.h"
#include "devices/virtio/pci_card.h"
#include "tests/devices/virtio_bench.h"

namespace glassbox::test {
namespace {

namespace virtio = devices::virtio;
using emu::Channel;
namespace channel = emu::channel;

struct ConsoleBench : VirtioBench, emu::CharSink {
    ConsoleBench() { bus.copyToGuest(kRequest, Bytes{}.text("abcdef")); }
    void put(u8 byte) override { output += static_cast<char>(byte); }

    virtio::Console console{bus, inputs, {.output = this}};
    std::string output;
};

TEST_CASE_METHOD(ConsoleBench, "a virtio console sends a chain, gives it back and interrupts") {
    const bool isLegacy = GENERATE(true, false);
    start(console, 1, isLegacy ? Layout::LegacyMmio : Layout::Mmio);
    CHECK(device->read(0, 8) == (u64{isLegacy ? 1U : 2U} << 32 | 0x7472'6976));
    CHECK(get(8) == 3);
    describe(2, kRequest + 3, 3, kNext, 0);
    describe(0, kRequest, 2);
    offer(2);
    CHECK(output == "defab");
    CHECK(bytesAt(kUsed, 12) == Bytes{}.le(2, 0).le(2, 1).le(4, 2).le(4, 0));
    CHECK((irq.level && get(kInterrupts) == 1));
    set({{kAcknowledge, 1}});

    for (unsigned count = 0; count < 0x1'0000; ++count) {  // The rings' indices wrap.
        offer(0, 1);
    }
    CHECK(output.size() == 5 + 2 * 0x1'0000);
    CHECK(bytesAt(kUsed + 2, 2) == Bytes{1, 0});
    CHECK(!irq.level);
}

TEST_CASE_METHOD(ConsoleBench, "a virtio console's input waits for a buffer, and a buffer for input") {
    inputs.push(channel::kVirtioConsole, Bytes{1, 2, 3});
    start(console, 0);
    CHECK(exchange({}, 2) == Bytes{1, 2});
    CHECK(exchange({}, 2) == Bytes{3});
    submit({}, 2);
    CHECK(!isAnswered());
    inputs.push(channel::kVirtioConsole, Bytes{4});
    CHECK(reply() == Bytes{4});
}

TEST_CASE_METHOD(ConsoleBench, "a chain may end in an indirect table, which may be longer than its queue") {
    start(console, 1);
    describe(0, kRequest + 5, 1, kNext, 1);
    describe(1, kDescriptors + 16 * 16, 5 * 16, kIndirect);
    for (u16 index = 0; index < 5; ++index) {
        describe(16 + index, kRequest + index, 1, index < 4 ? kNext : 0, index + 1);
    }
    offer(0);
    CHECK(output == "fabcde");
}

TEST_CASE_METHOD(ConsoleBench, "a virtio device takes only the features that it offers") {
    start(console, 1);
    set({{kStatus, 0}, {0x14, 1}, {0x24, 1}});
    CHECK(get(0x10) == 1);
    CHECK(get(0x44) == 0);
    const u32 accepted = GENERATE(1, 3);
    set({{0x20, accepted}, {kStatus, 0x0b}});
    CHECK(get(kStatus) == (accepted == 1 ? 0x0b : 0x03));
}

TEST_CASE_METHOD(ConsoleBench, "a malformed virtqueue stops the device until it is reset") {
    start(console, 1);
    describe(0, kRequest, 1);
    SECTION("a loop") { describe(0, kRequest, 1, kNext, 0); }
    SECTION("a link out of the table") { describe(0, kRequest, 1, kNext, 4); }
    SECTION("a buffer past RAM") { describe(0, kRamBytes - 1, 2); }
    SECTION("a buffer that wraps") { describe(0, ~u64{0}, 2); }
    SECTION("a huge request") { describe(0, 0, kRamBytes); }
    SECTION("a nested indirect table") { describe(0, kDescriptors, 16, kIndirect); }
    SECTION("an indirect table of a bad size") { describe(0, kReply, GENERATE(0, 17, 0x8000), kIndirect); }
    SECTION("readable after writable") { describe(0, kRequest, 1, kNext | kWritable, 1); }
    SECTION("more requests than entries") { offered = 4; }
    SECTION("a bad size") { set({{kQueueSize, GENERATE(0, 3, 512)}}); }
    SECTION("a ring outside RAM") { set({{0x94, 1}}); }
    offer(0);
    CHECK(get(kStatus) == (kRunning | kNeedsReset));
    CHECK((irq.level && get(kInterrupts) == 2));

    describe(0, kRequest, 1);
    set({{kStatus, kRunning}});
    offer(0);
    CHECK(output.empty());
    set({{kStatus, 0}});
    CHECK((!irq.level && get(kStatus) == 0));
}

// 4.1.2 to 4.1.4
TEST_CASE_METHOD(ConsoleBench, "a transitional PCI function has both interfaces") {
    virtio::Transport legacy{console, Layout::LegacyPci}, modern{console, Layout::Pci};
    virtio::PciCard card{bus, console, &legacy, &modern};
    card.connectInterrupt(irq.line());
    card.reset();
    legacy.reset();
    CHECK((card.read(0, 4) == 0x1003'1af4 && card.read(0x2e, 2) == 3));
    std::map<u64, u64> capabilities;
    for (u64 at = card.read(0x34, 1); at != 0; at = card.read(at + 1, 1)) {
        capabilities[card.read(at + 3, 1)] = at;
    }
    REQUIRE(capabilities.size() == 5);
    card.write(0x10, 4, 0xc000);
    card.write(4, 2, 1);

    emu::Ports& ports = bus.ports();
    ports.write(0xc00e, 2, 1);
    CHECK(ports.read(0xc00c, 2) == 256);
    ports.write(0xc008, 4, kDescriptors / 0x1000);
    describe(0, kRequest, 2);
    bus.copyToGuest(kDescriptors + 0x1000, Bytes{}.le(2, 0).le(2, 1).le(2, 0));
    ports.write(0xc010, 2, 1);
    CHECK((output == "ab" && irq.level && bytesAt(kDescriptors + 0x2002, 2) == Bytes{1, 0}));

    // Reading the interrupt status clears it, here through the window in the configuration space.
    const u64 window = capabilities[5], status = capabilities[3];
    card.write(window + 4, 1, card.read(status + 4, 1));
    card.write(window + 8, 4, card.read(status + 8, 4));
    card.write(window + 12, 4, 1);
    CHECK((legacy.peek(0x13, 1) == 1 && irq.level));
    CHECK(card.read(window + 16, 1) == 1);
    CHECK((ports.read(0xc013, 1) == 0 && !irq.level));
}

// 4.1.5.1.2, and PCI 3.0, 6.8.2
TEST_CASE_METHOD(ConsoleBench, "with MSI-X a queue sends its vector's message, and the pin is silent") {
    constexpr u32 kEnable = 0x8000, kMaskAll = 0x4000, kEntry = 0x20, kPending = 0x800;
    devices::MsixTable table{console.interruptSources()};
    console.connect(table);
    virtio::Transport legacy{console, Layout::LegacyPci};
    virtio::PciCard card{bus, console, &legacy, nullptr};
    std::vector<std::pair<u64, u32>> messages;
    card.connectInterrupt(irq.line());
    card.connectMessages([&](u64 address, u32 data) { messages.emplace_back(address, data); });
    for (emu::Device* part : std::initializer_list<emu::Device*>{&table, &card, &legacy}) {
        part->reset();
    }
    const u64 capability = card.read(0x34, 1);
    CHECK(card.read(capability, 4) == 0x0002'0011);  // Three vectors.
    CHECK(card.read(capability + 8, 4) == (kPending | 1));
    card.write(4, 2, 7);
    card.write(capability + 2, 2, kEnable | kMaskAll);
    table.write(kEntry, 8, 0x1'2345'6780);
    table.write(kEntry + 8, 4, 42);

    legacy.write(0xe, 2, 1);
    legacy.write(0x16, 2, 3);
    CHECK(legacy.read(0x16, 2) == 0xffff);
    legacy.write(0x16, 2, 2);
    legacy.write(0x8, 4, kDescriptors / 0x1000);
    describe(0, kRequest, 2);
    bus.copyToGuest(kDescriptors + 0x1000, Bytes{}.le(2, 0).le(2, 1).le(2, 0));
    legacy.write(0x10, 2, 1);
    CHECK(table.read(kPending, 8) == 0b100);
    table.write(kEntry + 12, 4, 0);
    CHECK(messages.empty());
    card.write(capability + 2, 2, kEnable);
    CHECK(messages == std::vector<std::pair<u64, u32>>{{0x1'2345'6780, 42}});
    CHECK((table.read(kPending, 8) == 0 && !irq.level));
}

// 4.1.4.7.1
TEST_CASE_METHOD(ConsoleBench, "a read of pci_cfg_data through a host bridge reads the BAR") {
    constexpr u64 kWindow = 0x84, kQueueCount = 0x12;
    virtio::Transport modern{console, Layout::Pci};
    virtio::PciCard card{bus, console, nullptr, &modern};
    card.reset();
    REQUIRE(card.read(kWindow + 3, 1) == 5);
    card.write(kWindow + 4, 1, 4);
    card.write(kWindow + 8, 4, kQueueCount);
    card.write(kWindow + 12, 4, 2);
    SECTION("by ports") {
        devices::PciHost host;
        host.plug(1, 0, card);
        host.write(0, 4, 0x8000'0800 | (kWindow + 16));
        CHECK(host.peek(4, 2) == 0);
        CHECK(host.read(4, 2) == 2);
    }
    SECTION("in memory") {
        devices::EcamHost host{bus};
        host.plug(1, 0, card);
        CHECK(host.read(0x8000 + kWindow + 16, 2) == 2);
    }
}

struct BlockBench : VirtioBench {
    struct Medium final : emu::Disk {
        u64 size() const override { return contents.size(); }
        bool isReadOnly() const override { return isProtected; }
        bool read(u64 offset, std::span<u8> into) override {
            std::copy_n(contents.begin() + offset, into.size(), into.begin());
            return true;
        }
        bool write(u64 offset, std::span<const u8> bytes) override {
            std::ranges::copy(bytes, contents.begin() + offset);
            return !isFull;
        }
        bool flush() override { return ++flushCount != 0; }

        Bytes contents = Bytes(4 * 512, 7);
        bool isProtected = false, isFull = false;
        unsigned flushCount = 0;
    };

    void plug(u32 declines = 0, Layout layout = Layout::Mmio) {
        start(block.emplace(bus, clock, devices::BlockStore{medium, true}, "serial"), 0, layout, declines);
    }
    static Bytes request(u32 type, u64 sector) { return Bytes{}.le(8, type).le(8, sector); }
    Bytes store(u64 sector) { return exchange(request(1, sector).add(Bytes(512, 9)), 1); }

    std::shared_ptr<Medium> medium = std::make_shared<Medium>();
    std::optional<virtio::Block> block;
};

TEST_CASE_METHOD(BlockBench, "a virtio disk reads, writes and flushes after a fixed time") {
    plug();
    CHECK(device->read(kConfiguration, 8) == 4);
    CHECK(store(3) == Bytes{0});
    submit(request(0, 2), 1025);
    wait(virtio::Block::kAccessTime - 1ns);
    CHECK(!isAnswered());
    wait(1ns);
    CHECK(reply() == Bytes(512, 7).add(Bytes(512, 9)).le(1, 0));
    CHECK(medium->flushCount == 0);
    CHECK((exchange(request(4, 0), 1) == Bytes{0} && medium->flushCount == 1));
    CHECK(exchange(request(8, 0), 21) == Bytes{}.text("serial", 21));
    CHECK(exchange(request(99, 0), 1) == Bytes{2});
}

TEST_CASE_METHOD(BlockBench, "a virtio disk flushes each write of a driver that cannot") {
    plug(1 << 9);
    CHECK((store(0) == Bytes{0} && medium->flushCount == 1));
    CHECK(device->read(kConfiguration + 32, 1) == 0);
}

// 5.2.5 and 5.2.6.2
TEST_CASE_METHOD(BlockBench, "a virtio disk flushes each write while its writeback field is zero") {
    constexpr u64 kWriteback = kConfiguration + 32;
    plug(0, GENERATE(Layout::LegacyMmio, Layout::Mmio));
    CHECK(device->read(kWriteback, 1) == 1);
    device->write(kWriteback, 1, 0);
    CHECK((device->read(kWriteback, 1) == 0 && medium->flushCount == 1));
    CHECK((store(0) == Bytes{0} && medium->flushCount == 2));
    device->write(kWriteback, 1, 1);
    CHECK((store(0) == Bytes{0} && medium->flushCount == 2));
}

// 5.2.6.3
TEST_CASE_METHOD(BlockBench, "a legacy virtio disk takes FLUSH_OUT for a flush") {
    const bool isLegacy = GENERATE(true, false);
    plug(0, isLegacy ? Layout::LegacyMmio : Layout::Mmio);
    CHECK(exchange(request(5, 0), 1) == Bytes{}.le(1, isLegacy ? 0 : 2));
    CHECK(medium->flushCount == (isLegacy ? 1 : 0));
}

// 2.6.8.2
TEST_CASE_METHOD(BlockBench, "a virtio disk's used length covers only what it has written") {
    plug();
    bus.copyToGuest(kReply, Bytes(513, 0xee));
    CHECK(exchange(request(0, 4), 513).empty());
    CHECK(bytesAt(kReply + 512, 1) == Bytes{1});
    CHECK(exchange(request(8, 0), 513) == Bytes{}.text("serial", 20));
}

TEST_CASE_METHOD(BlockBench, "a virtio disk reports what it cannot write") {
    u64 sector = 0;
    SECTION("past the end") { sector = GENERATE(u64{4}, u64{1} << 55, ~u64{0}); }
    SECTION("read-only") { medium->isProtected = true; }
    SECTION("a full host") { medium->isFull = true; }
    plug();
    CHECK(bitSet(get(0x10), 5) == medium->isProtected);
    CHECK(store(sector) == Bytes{1});
    CHECK(get(kStatus) == kRunning);
}

TEST_CASE_METHOD(VirtioBench, "a virtio card puts a header before each frame") {
    struct Cable final : emu::FrameSink {
        void send(std::span<const u8> frame) override { sent.add(frame); }
        Bytes sent;
    } cable;
    virtio::Network card{bus, inputs, emu::NetworkLink{&cable}, {2, 3, 4, 5, 6, 7}};
    const Layout layout = GENERATE(Layout::LegacyMmio, Layout::Mmio);
    Bytes header = layout == Layout::Mmio ? Bytes(10).le(2, 1) : Bytes(10);
    SECTION("sending") {
        start(card, 1, layout);
        CHECK(device->read(kConfiguration, 8) == 0x0001'0706'0504'0302);
        exchange(header.add({1, 2, 3}), 0);
        CHECK(cable.sent == Bytes{1, 2, 3});
    }
    SECTION("receiving") {
        start(card, 0, layout);
        inputs.pushPacket(channel::kNetwork[0], Bytes(100));
        inputs.pushPacket(channel::kNetwork[0], Bytes{1, 2, 3});
        CHECK(exchange({}, 64).empty());
        CHECK(exchange({}, 64) == header.add({1, 2, 3}));
    }
}

// RFC 8439, A.1: test vectors 1 and 3, whose key ends in 1 and which is of the second block.
TEST_CASE("virtio's random numbers are ChaCha20's stream") {
    emu::RandomStream stream;
    VirtioBench bench;
    virtio::Entropy source{bench.bus, bench.inputs, &stream};
    bench.start(source, 0);
    const Bytes first = bench.exchange({}, 8);
    CHECK(first == Bytes{0x76, 0xb8, 0xe0, 0xad, 0xa0, 0xf1, 0x3d, 0x90});
    CHECK(bench.exchange({}, 8) != first);

    stream = {};
    stream.setKey({0, 0, 0, u64{1} << 56});
    const Bytes blocks = bench.exchange({}, 68);
    CHECK(std::ranges::equal(std::span{blocks}.subspan(64), Bytes{0x3a, 0xeb, 0x52, 0x24}));
}

TEST_CASE("on a board of revision 2 they follow from a seed") {
    const auto draw = [](u64 seed) {
        VirtioBench bench;
        virtio::Entropy source{bench.bus, bench.inputs, nullptr};
        bench.inputs.pushNumber(channel::kEntropy, seed);
        bench.start(source, 0);
        Bytes first = bench.exchange({}, 33);
        CHECK((first.size() == 33 && bench.exchange({}, 33) != first));
        return first;
    };
    CHECK(draw(1) == draw(1));
    CHECK(draw(1) != draw(2));
}

struct InputBench : VirtioBench {
    void expect(std::initializer_list<std::array<i32, 3>> events) {
        for (const auto& [type, code, value] : events) {
            CHECK(exchange({}, 8) == Bytes{}.le(2, type).le(2, code).le(4, value));
        }
        CHECK(exchange({}, 8) == Bytes(8));
    }
};

TEST_CASE_METHOD(InputBench, "a virtio keyboard turns scan codes into Linux's keys") {
    virtio::KeyboardInput keyboard{bus, inputs};
    inputs.push(channel::kKeyboard, Bytes{0x32});  // No driver is there yet.
    start(keyboard, 0);
    device->write(kConfiguration, 2, 0x0111);
    CHECK(bitSet(get(kConfiguration + 8), 30));
    inputs.push(channel::kKeyboard, Bytes{0x1c, 0xe0, 0xf0, 0x75, 0xe1, 0x14, 0x77});
    expect({{1, 30, 1}});
    expect({{1, 103, 0}});
    expect({{1, 119, 1}});
}

TEST_CASE_METHOD(InputBench, "a virtio tablet tells where it is, and a mouse how far it went") {
    const Channel source = GENERATE(channel::kPointer, channel::kMouse);
    virtio::PointerInput pointer{bus, inputs, source};
    start(pointer, 0);
    device->write(kConfiguration, 2, 0x0112);
    if (source == channel::kPointer) {
        CHECK(get(kConfiguration + 12) == 0x7fff);
        inputs.push(source, Bytes{2, 1}.le(2, 300).le(2, 400));
        expect({{3, 0, 300}, {3, 1, 400}, {2, 8, -1}, {1, 0x111, 1}});
    } else {
        CHECK(device->read(kConfiguration + 2, 1) == 0);
        inputs.push(source, Bytes{1, 0xfb, 3, 0});
        expect({{2, 0, -5}, {2, 1, -3}, {1, 0x110, 1}});
    }
}

// 5.8.6.2
TEST_CASE_METHOD(InputBench, "a virtio mouse with no buffers drops whole updates") {
    constexpr unsigned kUpdates = 1000, kEventsInEach = 3;
    virtio::PointerInput mouse{bus, inputs, channel::kMouse};
    start(mouse, 0);
    for (unsigned count = 0; count < kUpdates; ++count) {
        inputs.push(channel::kMouse, Bytes{0, 1, 1, 0});
    }
    unsigned events = 0;
    for (submit({}, 8); isAnswered(); submit({}, 8)) {
        ++events;
    }
    CHECK((events != 0 && events < kUpdates * kEventsInEach));
    CHECK(events % kEventsInEach == 0);
}

}  // namespace
}  // namespace glassbox::test
