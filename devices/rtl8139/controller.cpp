// Controller: its registers. The two directions are in transmit.cpp and receive.cpp.

#include "devices/rtl8139/controller.h"

#include <fmt/core.h>

#include "devices/words.h"

namespace glassbox::devices::rtl8139 {

namespace {

constexpr u32 kChipVersion = 0x7480'0000;  // In TCR.
constexpr emu::Nanoseconds kPciClock{30};
constexpr unsigned kAddressWord = 7;
constexpr u32 kUnreadBias = 16;  // CAPR lags so far behind what the driver has read.

ethernet::Eeprom::Words eepromFor(const emu::MacAddress& address) {
    ethernet::Eeprom::Words words{0x8129, kVendorId, kDeviceId, kVendorId, kDeviceId};
    for (unsigned index = 0; index < 3; ++index) {
        words[kAddressWord + index] = littleEndian(address, 2 * index, 2);
    }
    return words;
}

}  // namespace

Controller::Controller(emu::Bus& bus, emu::Clock& clock, ethernet::Cable cable,
                       const emu::MacAddress& address)
    : dma_(bus,
           [this] {
               transmit();
               receive();
           }),
      clock_(clock),
      cable_(std::move(cable)),
      eeprom_(eepromFor(address)),
      timeOut_(clock,
               [this] {
                   raise(kTimeOut);
                   armTimer();
               }),
      moreToSend_(clock, [this] { transmit(); }),
      nextLook_(clock, [this] { receive(); }) {
    cable_.onArrival([this] { receive(); });
}

std::span<const emu::Register> Controller::registers() const {
    using namespace emu;
    using C = Controller;
    static const std::array kRegisters{
        readWrite(0x00, "IDR", &C::station, &C::setStation).bytes(6),
        readWrite(0x08, "MAR", &C::group, &C::setGroup).bytes(8),
        readWrite(0x10, "TSD", &C::slotStatus, &C::setSlotStatus).words(kSlotCount),
        readWrite(0x20, "TSAD", &C::slotAddress, &C::setSlotAddress).words(kSlotCount),
        readWrite(0x30, "RBSTART", &C::bufferAddress_),
        constant(0x34, "ERBCR", 0).wide(2),
        constant(0x36, "ERSR", 0).wide(1),
        readWrite(0x37, "CR", &C::command, &C::setCommand).wide(1),
        readWrite(0x38, "CAPR", &C::readOffset_).wide(2).then(&C::receive),
        readOnly(0x3a, "CBR", &C::writeOffset_).wide(2),
        readWrite(0x3c, "IMR", &C::enabled_).wide(2).mask(0xe1ff).then(&C::noteAcknowledged),
        oneClears(0x3e, "ISR", &C::causes_).wide(2).then(&C::noteAcknowledged),
        readWrite(0x40, "TCR", &C::transmitConfig, &C::transmitConfig_).mask(0x0307'07f0),
        readWrite(0x44, "RCR", &C::receiveConfig_).mask(0x0f03'ffbf),
        readWrite(0x48, "TCTR", &C::timerCount, &C::restartTimer),
        readWrite(0x4c, "MPC", &C::missed_, &C::clearMissed),
        readWrite(0x50, "9346CR", &C::eepromControl, &C::setEepromControl).wide(1),
        constant(0x51, "CONFIG0", 0).wide(1),
        readWrite(0x52, "CONFIG1", &C::config1_).wide(1).mask(0xf3),
        readWrite(0x54, "TimerInt", &C::timerLimit_).then(&C::armTimer),
        constant(0x58, "MSR", 0xd0).wide(1),  // A link of 100 Mb/s.
        readWrite(0x59, "CONFIG3", &C::config3_).wide(1).mask(0x70),
        readWrite(0x5a, "CONFIG4", &C::config4_).wide(1).mask(0xf5),
        readWrite(0x5c, "MULINT", &C::earlyInterrupts_).wide(2).mask(0xfff),
        constant(0x5e, "RERID", 0x20).wide(1),
        readOnly(0x60, "TSAD summary", &C::slotSummary).wide(2),
        readWrite(0x62, "BMCR", &C::phyControl_).wide(2).mask(0x3100),
        constant(0x64, "BMSR", 0x782d).wide(2),
        readWrite(0x66, "ANAR", &C::advertisement_).wide(2).mask(0x25e0),
        constant(0x68, "ANLPAR", 0x45e1).wide(2),
        constant(0x6a, "ANER", 1).wide(2),
        constant(0x6c, "DIS, FCSC, NWAYTR and REC", 0).wide(2).words(4),
        constant(0x74, "CSCR", 0x0740).wide(2),
        readWrite(0x78, "PHY and wake-up", &C::setting, &C::setSetting).bytes(sizeof settings_),
        readWrite(0xd8, "CONFIG5", &C::config5_).wide(1).mask(0x7f),
        writeOnly(0xd9, "TPPoll", &C::poll).wide(1),
        readWrite(0xe0, "C+CR", &C::plusCommand_).wide(2).mask(0x7b),
        readWrite(0xe2, "IntrMitigate", &C::mitigation_).wide(2),
        readWrite(0xe4, "RDSAR low", &C::receiveRingLow_),
        readWrite(0xe8, "RDSAR high", &C::receiveRingHigh_),
        readWrite(0xec, "ETTHR", &C::earlyThreshold_).wide(1),
    };
    return kRegisters;
}

std::vector<emu::Table> Controller::decoded() const {
    const std::string sending = sendsFromRings() ? fmt::format("C+ mode, next descriptor {}", nextToSend_[0])
                                                 : fmt::format("next is TSD{}", nextSlot_);
    const std::string receiving =
        receivesIntoRing()
            ? fmt::format("C+ mode, next descriptor {}", nextToFill_)
            : fmt::format("{} of {} bytes unread, at {:#x}", unreadBytes(), bufferBytes(), bufferAddress_);
    return {{.title = "RTL8139",
             .columns = {"part", "state"},
             .rows = {{"address", ethernet::addressText(station_)},
                      {"transmitter", isSending() ? sending : "off"},
                      {"receiver", isReceiving() ? receiving : "off"},
                      {"frames", fmt::format("{} sent, {} received", tallies_.sent, tallies_.received)}},
             .note = !dma_.isEnabled() ? "It is not a bus master, so no frame can move."
                                       : wordIf(!held_.empty(), "A frame waits for room.")}};
}

void Controller::reset() {
    loadFromEeprom();
    groups_ = {};
    slotAddresses_ = {};
    settings_ = {};
    tallies_ = {};
    transmitConfig_ = receiveConfig_ = bufferAddress_ = receiveRingLow_ = receiveRingHigh_ = 0;
    config5_ = earlyInterrupts_ = mitigation_ = earlyThreshold_ = timerLimit_ = 0;
    setEepromControl(0);
    restartTimer(0);
    restart();
}

void Controller::loadFromEeprom() {
    for (unsigned index = 0; index < station_.size(); ++index) {
        station_[index] = eeprom_.word(kAddressWord + index / 2) >> 8 * (index % 2);
    }
    config1_ = 0x0c;  // It has both ports and memory.
    config3_ = 0x01;
    config4_ = 0;
    phyControl_ = 0x3100;
    advertisement_ = 0x05e1;
}

// CR.RST leaves the addresses and the configuration alone.
void Controller::restart() {
    command_ = plusCommand_ = causes_ = enabled_ = missed_ = polledRings_ = 0;
    nextSlot_ = nextToFill_ = writeOffset_ = 0;
    nextToSend_ = {};
    readOffset_ = u16(-kUnreadBias);
    slotStatuses_.fill(kIsHosts);
    gathered_.clear();
    moreToSend_.cancel();
    driveLine();
    receive();
}

void Controller::visitState(emu::StateVisitor& v) {
    v("eeprom", eeprom_)("station", station_)("groups", groups_)("slotStatuses", slotStatuses_);
    v("slotAddresses", slotAddresses_)("settings", settings_)("command", command_)("plusCommand",
                                                                                   plusCommand_);
    v("causes", causes_)("enabled", enabled_)("transmitConfig", transmitConfig_);
    v("receiveConfig", receiveConfig_)("eepromControl", eepromControl_)("config1", config1_);
    v("config3", config3_)("config4", config4_)("config5", config5_)("earlyInterrupts", earlyInterrupts_);
    v("phyControl", phyControl_)("advertisement", advertisement_);
    v("mitigation", mitigation_)("earlyThreshold", earlyThreshold_)("bufferAddress", bufferAddress_);
    v("readOffset", readOffset_)("writeOffset", writeOffset_)("missed", missed_)("timerLimit", timerLimit_);
    v("receiveRingLow", receiveRingLow_)("receiveRingHigh", receiveRingHigh_)("nextSlot", nextSlot_);
    v("nextToFill", nextToFill_)("nextToSend", nextToSend_)("polledRings", polledRings_)("tallies", tallies_);
    v("gathered", gathered_)("held", held_)("firstOptions", firstOptions_)("firstTag", firstTag_);
    v("heldStatus", heldStatus_)("heldTag", heldTag_)("heldFrom", heldFrom_)("timerStart", timerStart_);
    v("timeOut", timeOut_)("moreToSend", moreToSend_)("nextLook", nextLook_);
    dma_.visitEnabled(v, "mayUseDma");
    v.require(nextSlot_ < kSlotCount && timerStart_.count() >= 0 && timerStart_ < emu::kEndOfTime);
}

u32 Controller::bufferBytes() const { return 8192 << bitField(receiveConfig_, 11, 2); }

u32 Controller::unreadBytes() const { return (writeOffset_ - readOffset_ - kUnreadBias) % bufferBytes(); }

u32 Controller::command() const { return command_ | (unreadBytes() == 0 ? 1 : 0); }

// A direction that is switched on starts at its beginning.
void Controller::setCommand(u32 value) {
    constexpr u32 kTransmitter = 1 << 2, kReceiver = 1 << 3, kReset = 1 << 4;
    if ((value & kReset) != 0) {
        return restart();
    }
    const u32 started = value & ~command_;
    command_ = value & (kTransmitter | kReceiver);
    if ((started & kTransmitter) != 0) {
        nextToSend_ = {};
        nextSlot_ = 0;
        gathered_.clear();
    }
    if ((started & kReceiver) != 0) {
        nextToFill_ = writeOffset_ = 0;
        readOffset_ = u16(-kUnreadBias);
    }
    transmit();
    receive();
}

u32 Controller::transmitConfig() const { return transmitConfig_ | kChipVersion; }

// Four bits each of TOK, TUN, TABT and OWN.
u32 Controller::slotSummary() const {
    u32 summary = 0;
    for (unsigned slot = 0; slot < kSlotCount; ++slot) {
        summary |= (bitField(slotStatuses_[slot], 15, 1) << 12 | bitField(slotStatuses_[slot], 13, 1))
                   << slot;
    }
    return summary;
}

u32 Controller::timerCount() const { return (clock_.now() - timerStart_) / kPciClock; }

void Controller::restartTimer(u32 /*ignored*/) {
    timerStart_ = clock_.now();
    armTimer();
}

void Controller::armTimer() {
    const i64 ticks = (clock_.now() - timerStart_) / kPciClock;
    const i64 left = i64{static_cast<u32>(timerLimit_ - ticks - 1)} + 1;
    timeOut_.fireAt(timerLimit_ == 0 ? emu::kNever : timerStart_ + (ticks + left) * kPciClock);
}

void Controller::setEepromControl(u32 value) {
    enum Mode : u8 { kNormal, kLoads, kProgramming };
    const u64 mode = bitField(value, 6, 2);
    eepromControl_ = mode == kLoads ? 0 : value & 0xce;
    eeprom_.drive(mode == kProgramming && bitSet(value, 3), bitSet(value, 2), bitSet(value, 1));
    if (mode == kLoads) {
        loadFromEeprom();
    }
}

void Controller::raise(u32 causes) {
    causes_ |= causes;
    driveLine();
}

// A driver that has dealt with an interrupt has most likely handed back descriptors.
void Controller::noteAcknowledged() {
    driveLine();
    receive();
}

}  // namespace glassbox::devices::rtl8139
