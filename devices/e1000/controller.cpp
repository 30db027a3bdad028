// Controller: its registers. The two directions are in transmit.cpp and receive.cpp.

#include "devices/e1000/controller.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace glassbox::devices::e1000 {

namespace {

constexpr u32 kUpAtFullSpeed = 0x283;  // STATUS: full duplex, a link, and 1000 Mb/s.

// Registers that are kept, and change nothing.
struct Setting {
    u32 offset;
    std::string_view name;
    u32 initial = 0;
};
constexpr std::array kSettings{
    Setting{0x0018, "CTRL_EXT"},
    Setting{0x0028, "FCAL"},
    Setting{0x002c, "FCAH"},
    Setting{0x0030, "FCT"},
    Setting{0x00c4, "ITR"},
    Setting{0x0170, "FCTTV"},
    Setting{0x0178, "TXCW"},
    Setting{0x0410, "TIPG"},
    Setting{0x0458, "AIFS"},
    Setting{0x0e00, "LEDCTL", 0x0706'8302},
    Setting{0x1000, "PBA", 0x0010'0030},
    Setting{0x2160, "FCRTL"},
    Setting{0x2168, "FCRTH"},
    Setting{0x2820, "RDTR"},
    Setting{0x2828, "RXDCTL", 0x0101'0000},
    Setting{0x282c, "RADV"},
    Setting{0x2c00, "RSRPD"},
    Setting{0x3000, "TXDMAC"},
    Setting{0x3820, "TIDV"},
    Setting{0x3828, "TXDCTL"},
    Setting{0x382c, "TADV"},
    Setting{0x3830, "TSPMT", 0x0100'0400},
    Setting{0x5800, "WUC"},
    Setting{0x5808, "WUFC"},
    Setting{0x5820, "MANC"},
};

// 5.6
ethernet::Eeprom::Words eepromFor(const emu::MacAddress& address, u16 deviceId) {
    constexpr u16 kSum = 0xbaba, kValidWithIds = 0x4403;
    ethernet::Eeprom::Words words{};
    for (unsigned index = 0; index < 3; ++index) {
        words[index] = littleEndian(address, 2 * index, 2);
    }
    words[0x0a] = kValidWithIds;
    words[0x0b] = words[0x0d] = deviceId;
    words[0x0c] = words[0x0e] = kVendorId;
    words.back() = kSum - std::accumulate(words.begin(), words.end(), 0);
    return words;
}

}  // namespace

Controller::Controller(emu::Bus& bus, emu::Clock& clock, emu::InputQueue& inputs,
                       std::optional<emu::NetworkLink> link, const emu::MacAddress& address,
                       std::function<void()> afterSending, u32 boardRevision, u16 deviceId)
    : dma_(bus,
           [this] {
               transmit();
               receive();
           }),
      clock_(clock),
      inputs_(inputs),
      link_(link),
      afterSending_(std::move(afterSending)),
      boardRevision_(boardRevision),
      eeprom_(eepromFor(address, deviceId)),
      moreToSend_(clock, [this] { transmit(); }) {
    if (link_) {
        inputs.onArrival(link->channel, [this] { receive(); });
    }
}

std::span<const emu::Register> Controller::registers() const {
    using C = Controller;
    using emu::readWrite;
    static const std::vector<emu::Register> kRegisters = [] {
        const auto field = []<auto... kPath>(u32 offset, std::string_view name) {
            return readWrite(offset, name, &C::get<kPath...>, &C::set<kPath...>);
        };
        const auto array = []<auto kArray>(u32 offset, std::string_view name) {
            return readWrite(offset, name, &C::getAt<kArray>, &C::setAt<kArray>)
                .words((State{}.*kArray).size());
        };
        std::vector rows{
            readWrite(0x0000, "CTRL", &C::get<&State::control>, &C::setControl),
            emu::constant(0x0008, "STATUS", kUpAtFullSpeed),
            readWrite(0x0010, "EECD", &C::eepromControl, &C::setEepromControl),
            readWrite(0x0014, "EERD", &C::get<&State::eepromRead>, &C::readEeprom),
            readWrite(0x0020, "MDIC", &C::get<&State::phyAccess>, &C::accessPhy),
            field.operator()<&State::vlanType>(0x0038, "VET").mask(0xffff),
            readWrite(0x00c0, "ICR", &C::get<&State::causes>, &C::lower).afterRead(&C::lowerAll),
            emu::writeOnly(0x00c8, "ICS", &C::raise).mask(0x1'ffff),
            readWrite(0x00d0, "IMS", &C::get<&State::enabled>, &C::enable).mask(0x1'ffff),
            emu::writeOnly(0x00d8, "IMC", &C::disable),
            field.operator()<&State::receiveControl>(0x0100, "RCTL").then(&C::receive),
            field.operator()<&State::transmitControl>(0x0400, "TCTL").then(&C::transmit),
            emu::readOnly(kFirstCounter, "Statistics", &C::getAt<&State::counters>).words(64),
            field.operator()<&State::receiveChecksums>(0x5000, "RXCSUM"),
            array.operator()<&State::multicastTable>(0x5200, "MTA"),
            array.operator()<&State::addresses>(0x5400, "RA"),
            array.operator()<&State::vlanTable>(0x5600, "VFTA"),
        };
        using Names = std::array<std::string_view, 5>;
        const auto addRing = [&]<auto kRing>(u32 base, Names names, void(C::*start)()) {
            rows.insert(
                rows.end(),
                {field.operator()<kRing, &Ring::low>(base, names[0]).mask(~u32{0xf}),
                 field.operator()<kRing, &Ring::high>(base + 0x04, names[1]),
                 field.operator()<kRing, &Ring::bytes>(base + 0x08, names[2]).mask(0xf'ff80),
                 field.operator()<kRing, &Ring::head>(base + 0x10, names[3]).mask(0xffff),
                 field.operator()<kRing, &Ring::tail>(base + 0x18, names[4]).mask(0xffff).then(start)});
        };
        addRing.operator()<&State::receiveRing>(0x2800, {"RDBAL", "RDBAH", "RDLEN", "RDH", "RDT"},
                                                &C::receive);
        addRing.operator()<&State::transmitRing>(0x3800, {"TDBAL", "TDBAH", "TDLEN", "TDH", "TDT"},
                                                 &C::transmit);
        [&]<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
            (rows.push_back(readWrite(kSettings[kIndex].offset, kSettings[kIndex].name,
                                      &C::getAt<&State::others, kIndex>, &C::setAt<&State::others, kIndex>)),
             ...);
        }
        (std::make_integer_sequence<unsigned, kSettings.size()>{});
        std::ranges::sort(rows, {}, &emu::Register::offset);
        return rows;
    }();
    return kRegisters;
}

// 13.7: reading a counter clears it. One of 64 bits waits for its high half.
u64 Controller::read(u64 offset, unsigned bytes) {
    constexpr std::array<u64, 4> kWideCounters{0x4088, 0x4090, 0x40c0, 0x40c8};
    const u64 value = Device::read(offset, bytes);
    for (u64 at = offset & ~u64{3}; at < offset + bytes; at += 4) {
        const u64 index = (at - kFirstCounter) / 4;
        if (index < state_.counters.size() && std::ranges::count(kWideCounters, at) == 0) {
            state_.counters[index] = 0;
            if (std::ranges::count(kWideCounters, at - 4) != 0) {
                state_.counters[index - 1] = 0;
            }
        }
    }
    return value;
}

void Controller::reset() {
    phy_.reset();
    resetMac();
}

void Controller::resetMac() {
    constexpr u32 kAddressIsValid = 1U << 31;
    state_ = {.control = 0x241, .vlanType = 0x8100};  // Full duplex, link up and 1000 Mb/s.
    state_.addresses[0] = eeprom_.word(0) | u32{eeprom_.word(1)} << 16;
    state_.addresses[1] = eeprom_.word(2) | kAddressIsValid;
    std::ranges::transform(kSettings, state_.others.begin(), &Setting::initial);
    gathered_.clear();
    held_.clear();
    moreToSend_.cancel();
    setEepromControl(0);
    lowerAll();
    receive();
}

void Controller::State::visitState(emu::StateVisitor& v) {
    v("control", control)("eepromControl", eepromControl)("eepromRead", eepromRead)("phyAccess", phyAccess);
    v("vlanType", vlanType)("causes", causes)("enabled", enabled)("receiveControl", receiveControl);
    v("transmitControl", transmitControl)("receiveChecksums", receiveChecksums);
    v("receiveRing", receiveRing)("transmitRing", transmitRing)("addresses", addresses)("others", others);
    v("multicastTable", multicastTable)("vlanTable", vlanTable)("counters", counters);
    v("checksumContext", checksumContext)("segmentContext", segmentContext);
    v("firstCommand", firstCommand)("firstOptions", firstOptions)("heldTag", heldTag)("heldFrom", heldFrom);
}

void Controller::visitState(emu::StateVisitor& v) {
    v("mac", state_)("eeprom", eeprom_)("phy", phy_)("gathered", gathered_)("held", held_);
    dma_.visitEnabled(v, "mayUseDma");
    v("moreToSend", moreToSend_);
}

void Controller::setControl(u32 value) {
    constexpr unsigned kResetBit = 26, kPhyResetBit = 31;
    state_.control = value;
    if (bitSet(value, kPhyResetBit)) {
        phy_.reset();
    }
    if (bitSet(value, kResetBit)) {
        resetMac();
    }
}

// 13.4.3: a request for the pins is granted at once.
u32 Controller::eepromControl() const {
    constexpr u32 kOutput = 1 << 3, kRequest = 1 << 6, kPresent = 1 << 8;
    return state_.eepromControl | (state_.eepromControl & kRequest) << 1 | kPresent |
           (eeprom_.output() ? kOutput : 0);
}

void Controller::setEepromControl(u32 value) {
    state_.eepromControl = value & 0x77;
    eeprom_.drive(bitSet(value, 1), bitSet(value, 0), bitSet(value, 2));
}

void Controller::readEeprom(u32 value) {
    constexpr u32 kDone = 1 << 4;
    state_.eepromRead =
        (value & 0xff00) | (bitSet(value, 0) ? kDone | u32{eeprom_.word(bitField(value, 8, 8))} << 16 : 0);
}

// 13.4.7
void Controller::accessPhy(u32 value) {
    constexpr u32 kWrite = 1, kRead = 2, kReady = 1 << 28, kInterrupts = 1 << 29, kFailed = 1 << 30;
    const u32 number = bitField(value, 16, 5), operation = bitField(value, 26, 2);
    state_.phyAccess = (value & ~kFailed) | kReady;
    if (bitField(value, 21, 5) != Phy::kAddress || (operation != kWrite && operation != kRead)) {
        state_.phyAccess |= kFailed;
    } else if (operation == kRead) {
        state_.phyAccess = (state_.phyAccess & ~u32{0xffff}) | readPhy(number);
    } else if (writePhy(number, value)) {
        raise(kLinkChanged);
    }
    raise((value & kInterrupts) != 0 ? u32{kPhyDone} : 0);
}

void Controller::raise(u32 causes) {
    state_.causes |= causes;
    driveLine();
}

void Controller::lower(u32 causes) {
    state_.causes &= ~causes;
    driveLine();
}

void Controller::enable(u32 causes) {
    state_.enabled |= causes;
    driveLine();
}

void Controller::disable(u32 causes) {
    state_.enabled &= ~causes;
    driveLine();
}

void Controller::count(u32 offset, u32 amount) { state_.counters[(offset - kFirstCounter) / 4] += amount; }

void Controller::countFrame(const Counters& counters, std::span<const u8> frame) {
    constexpr std::array<u32, 5> kLargestOfEachSize{64, 127, 255, 511, 1023};
    const u32 octets = frame.size() + kCrcBytes;
    count(counters.bySize +
          4 * (std::ranges::lower_bound(kLargestOfEachSize, octets) - kLargestOfEachSize.begin()));
    count(counters.good);
    count(counters.total);
    if (bitSet(littleEndian(frame, 0, 1), 0)) {
        count(littleEndian(frame, 0, 6) == lowMask(48) ? counters.broadcast : counters.multicast);
    }
    for (const u32 low : {counters.goodOctets, counters.totalOctets}) {
        count(low, octets);
        count(low + 4, state_.counters[(low - kFirstCounter) / 4] < octets ? 1 : 0);
    }
}

}  // namespace glassbox::devices::e1000
