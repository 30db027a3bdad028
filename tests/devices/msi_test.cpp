// PCI 3.0, 6.8.1, and the Intel SDM's "Message Signalled Interrupts".

#include "devices/apic/apic.h"
#include "devices/pci/pci_function.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {
namespace {

using namespace devices;

struct MsiBench : BusBench {
    struct Card final : PciFunction {
        explicit Card(emu::Bus& bus) : PciFunction(bus, {1, 2, 3}) {
            addInterruptPin();
            addMsi(4);
        }
    };
    using Message = std::pair<u64, u32>;

    MsiBench() {
        card.connectInterrupt(irq.line());
        card.connectMessages([this](u64 address, u32 data) { sent.emplace_back(address, data); });
        card.reset();
        card.write(4, 2, 4);
        place = card.read(0x34, 1);
        card.write(place + 4, 4, 0x1000);
        card.write(place + 8, 4, 2);
        card.write(place + 12, 2, 0x40);
    }
    void enable(unsigned exponent) { card.write(place + 2, 2, exponent << 4 | 1); }

    Card card{bus};
    u64 place = 0;
    std::vector<Message> sent;
};

TEST_CASE_METHOD(MsiBench, "a function uses its pin until MSI is enabled, and then sends on each rise") {
    CHECK(card.read(place, 4) == 0x0184'0005);
    card.setInterruptOrMessage(true);
    CHECK(irq.level);
    CHECK_FALSE(card.sendMessage(0));

    enable(0);
    CHECK_FALSE(irq.level);
    for (const bool level : {false, true, true}) {
        card.setInterruptOrMessage(level);
    }
    CHECK(sent == std::vector<Message>{{0x2'0000'1000, 0x40}});
}

TEST_CASE_METHOD(MsiBench, "MSI changes only the bits of data that were granted, and holds a masked vector") {
    enable(1);
    card.write(place + 16, 4, 0b10);
    card.sendMessage(3);
    CHECK(sent.empty());
    CHECK(card.read(place + 20, 4) == 0b10);

    card.write(place + 16, 4, 0);
    CHECK(sent == std::vector<Message>{{0x2'0000'1000, 0x41}});
    CHECK(card.read(place + 20, 4) == 0);
}

TEST_CASE_METHOD(BusBench, "a message reaches the APIC that its address names") {
    ApicBus peers{[] { return 0; }, 3};
    Apic apic{clock, bus, peers, {}, {.intr = irq.line()}};
    apic.reset();
    apic.write(0xf0, 4, 0x1ff);
    apic.write(0xd0, 4, 0x0200'0000);

    peers.takeMessage(0xfee0'1000, 0x41);
    peers.takeMessage(0xfef0'0000, 0x42);
    peers.takeMessage(0xfee0'1004, 0x43);
    CHECK_FALSE(irq.level);

    peers.takeMessage(0xfee0'0000, 0x44);
    peers.takeMessage(0xfee0'200c, 0x45);
    CHECK(apic.read(0x220, 4) == 0x30);
}

}  // namespace
}  // namespace glassbox::test
