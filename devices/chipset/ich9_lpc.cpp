#include "devices/chipset/ich9_lpc.h"

namespace glassbox::devices {

namespace {

constexpr unsigned kPowerBase = 0x40, kAcpiControl = 0x44, kSerialIrqControl = 0x64, kDecodeRanges = 0x80,
                   kPowerConfig = 0xa0, kRootComplexBase = 0xf0;
constexpr u32 kAcpiEnabled = 1 << 7;
// APMC_EN. With no SMM it is always set, which SeaBIOS takes to mean that SMM is set up already.
constexpr u32 kApmRaisesSmi = 1 << 5;
constexpr u32 kAnySmi = 1 << 0, kSmiLock = 1 << 4;
constexpr u32 kHpetEnabled = 1 << 7;

}  // namespace

template <unsigned kSlot>
emu::Register Ich9Registers::routeRow(u32 offset, std::string_view name) {
    return emu::readWrite(offset, name, &Ich9Registers::routes<kSlot>, &Ich9Registers::setRoutes<kSlot>)
        .wide(2)
        .mask(0x7777);
}

std::span<const emu::Register> Ich9Registers::registers() const {
    using namespace emu;
    using Self = Ich9Registers;
    static const std::array kRegisters{
        routeRow<31>(0x3140, "D31IR"),
        routeRow<29>(0x3144, "D29IR"),
        routeRow<28>(0x3146, "D28IR"),
        routeRow<27>(0x3148, "D27IR"),
        routeRow<26>(0x314c, "D26IR"),
        routeRow<25>(0x3150, "D25IR"),
        readWrite(0x31ff, "OIC", &Self::apicControl_).wide(1).mask(0xf3),
        constant(0x3404, "HPTC", kHpetEnabled),
        readWrite(0x3410, "GCS", &Self::generalControl_),
        constant(kPowerOffset + 0x20, "GPE0_STS", 0).words(2),
        readWrite(kPowerOffset + 0x28, "GPE0_EN", &Self::eventsEnabled_),
        readWrite(kPowerOffset + 0x30, "SMI_EN", &Self::smiEnables, &Self::setSmiEnables),
        oneClears(kPowerOffset + 0x34, "SMI_STS", &Self::smiStatus_),
    };
    return kRegisters;
}

u32 Ich9Registers::smiEnables() const { return raiseSmi_ ? smiEnables_ : kApmRaisesSmi; }

void Ich9Registers::setSmiEnables(u32 value) {
    const u32 kept = isSmiLocked_ ? kAnySmi : 0;
    smiEnables_ = (value & ~kept) | (smiEnables_ & kept);
}

void Ich9Registers::noteApmCommand() {
    smiStatus_ |= smiEnables_ & kApmRaisesSmi;  // APM_STS has the same bit.
    if ((~smiEnables_ & (kAnySmi | kApmRaisesSmi)) == 0) {
        raiseSmi_();
    }
}

void Ich9Registers::reset() {
    routes_.fill(0x3210);
    routes_[kPciBridgeSlot - kFirstOwnSlot] = 0x7654;
    apicControl_ = generalControl_ = eventsEnabled_ = smiEnables_ = smiStatus_ = 0;
}

void Ich9Registers::visitState(emu::StateVisitor& v) {
    v("routes", routes_)("apicControl", apicControl_)("generalControl", generalControl_);
    v("eventsEnabled", eventsEnabled_);
    if (raiseSmi_) {
        v("smiEnables", smiEnables_)("smiStatus", smiStatus_);
    }
}

Ich9Lpc::Ich9Lpc(emu::Bus& bus, Outputs outputs, Ich9Registers& own, OnAcpiMove onMove)
    : IsaBridge(bus, {0x8086, 0x2918, 0x06'01'00, 2, true}, kPirqCount, std::move(outputs)),
      own_(own),
      onMove_(std::move(onMove)),
      rootComplex_(bus.addWindow(emu::Bus::Layer::Under)),
      blockPorts_(bus.ports().add({})),
      ownPorts_(bus.ports().add({})) {
    define(kPowerBase, 4, 1, 0xff80);
    define(kAcpiControl, 1, 0, 0x87);
    define(kSerialIrqControl, 1, 0x10, 0xc3);
    define(kDecodeRanges, 4, 0, 0x3f0f'1377);
    define(kRootComplexBase, 4, 0, -Ich9Registers::kRootComplexBytes | 1);
    own.onReroute([this] { steer(); });
}

void Ich9Lpc::connectSmi(std::function<void()> raise) {
    define(kPowerConfig, 1, 0, kSmiLock);
    own_.connectSmi(std::move(raise));
    block_->onApmCommand([this] { own_.noteApmCommand(); });
}

// Only a reset clears SMI_LOCK.
void Ich9Lpc::write(u64 offset, unsigned bytes, u64 value) {
    if (kPowerConfig - offset < bytes) {
        value |= u64{config(kPowerConfig, 1) & kSmiLock} << 8 * (kPowerConfig - offset);
    }
    IsaBridge::write(offset, bytes, value);
}

void Ich9Lpc::visitState(emu::StateVisitor& v) {
    v("sciLevel", sciLevel_);
    IsaBridge::visitState(v);
}

void Ich9Lpc::applyConfig() {
    using Own = Ich9Registers;
    const u32 root = config(kRootComplexBase, 4);
    bus().place(rootComplex_, {root & ~1U, bitSet(root, 0) ? Own::kRootComplexBytes : 0, &own_});

    own_.lockSmi((config(kPowerConfig, 1) & kSmiLock) != 0);

    const bool isOpen = (config(kAcpiControl, 1) & kAcpiEnabled) != 0;
    const u16 port = config(kPowerBase, 4) & ~1U;
    bus().ports().place(blockPorts_, {port, isOpen ? Own::kFirstOwnPort : 0, block_, 4});
    bus().ports().place(
        ownPorts_, {port + Own::kFirstOwnPort, isOpen ? Own::kPortCount - Own::kFirstOwnPort : 0, &own_, 4,
                    Own::kPowerOffset + Own::kFirstOwnPort});
    onMove_(isOpen ? port : 0);
    steer();
}

unsigned Ich9Lpc::pirqAt(unsigned slot, unsigned pin) const {
    return slot < Ich9Registers::kFirstOwnSlot ? pirqOf(slot, pin)
                                               : bitField(own_.routesOf(slot), 4 * pin, 3);
}

u32 Ich9Lpc::directLevels(u32 pirqLevels) const {
    constexpr std::array<u32, 8> kSciOutputs{1 << 9, 1 << 10, 1 << 11, 0, 1 << 20, 1 << 21, 1 << 22, 1 << 23};
    return pirqLevels << kIrqCount | (sciLevel_ != 0 ? kSciOutputs[config(kAcpiControl, 1) % 8] : 0);
}

}  // namespace glassbox::devices
