// ExpressController: its registers and interrupts. What it adds to receiving is in express_receive.cpp.

#include "devices/e1000/express.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace glassbox::devices::e1000 {

namespace {

// 10.2.4.1: the causes that have a vector. The two queues of each direction come first.
constexpr unsigned kFirstVectorCause = 20;
constexpr u32 kReceiveQueue = 1 << 20, kTransmitQueue = 1 << 22, kOther = 1 << 24;
constexpr u32 kVectorCauses = 0x01f0'0000, kOtherCauses = 0x0007'0244, kAllCauses = 0x01f7'82df;
// Bits of CTRL_EXT
constexpr unsigned kMasksOnMessage = 24, kMasksOnRead = 27;
constexpr u32 kSelfClearing = 0x3000;

constexpr unsigned kPhyIdLow = 3, kPhyPage = 22, kFirstPagedRegister = 16;
constexpr emu::Nanoseconds kTimeTick{40};

// Registers that are kept, and change nothing.
struct Setting {
    u32 offset;
    std::string_view name;
    u32 initial = 0;
};
constexpr auto kSettings = std::to_array<Setting>({
    {0x001c, "FLA"},
    {0x00e8, "EITR0"},
    {0x00ec, "EITR1"},
    {0x00f0, "EITR2"},
    {0x00f4, "EITR3"},
    {0x00f8, "EITR4"},
    {0x0f00, "EXTCNF_CTRL", 0x8},
    {0x0f08, "EXTCNF_SIZE"},
    {0x0f10, "POEMB"},
    {0x1008, "PBS", 0x28},
    {0x2928, "RXDCTL1", 0x1'0000},
    {0x2c08, "RAID"},
    {0x3840, "TARC0", 0x403},
    {0x3928, "TXDCTL1"},
    {0x3940, "TARC1", 0x403},
    {0x5810, "WUS"},
    {0x5828, "MFUTP01"},
    {0x5830, "MFUTP23"},
    {0x5838, "IPAV"},
    {0x5860, "MANC2H"},
    {0x5b00, "GCR", 0x0e00'0000},
    {0x5b30, "FACTPS"},
    {0x5b50, "SWSM"},
    {0x5b54, "FWSM"},
    {0x5b64, "GCR2"},
    {0x5b68, "PBACLR"},
    {0x5f40, "FCRTV"},
    {0xb614, "TSYNCTXCTL"},
    {0xb620, "TSYNCRXCTL"},
    {0xb634, "RXMTRL"},
    {0xb638, "RXUDP"},
});

}  // namespace

std::vector<emu::Register> ExpressController::ownRegisters() const {
    using C = ExpressController;
    using emu::constant, emu::readWrite;
    const auto field = []<auto... kPath>(u32 offset, std::string_view name) {
        return readWrite(offset, name, &C::extra<kPath...>, &C::setExtra<kPath...>);
    };
    const auto array = []<auto kArray>(u32 offset, std::string_view name) {
        return readWrite(offset, name, &C::extraAt<kArray>, &C::setExtraAt<kArray>)
            .words((Extras{}.*kArray).size());
    };
    std::vector rows{
        emu::readOnly(0x0008, "STATUS", &C::status),
        readWrite(0x0010, "EEC", &C::nvmControl, &C::set<&State::eepromControl>).mask(0x77),
        readWrite(0x0014, "EERD", &C::get<&State::eepromRead>, &C::readNvm),
        field.operator()<&Extras::control>(0x0018, "CTRL_EXT").mask(~kSelfClearing),
        readWrite(0x00c0, "ICR", &C::causes, &C::lower).afterRead(&C::noteCausesRead),
        emu::writeOnly(0x00c8, "ICS", &C::setCauses).mask(kAllCauses),
        readWrite(0x00d0, "IMS", &C::get<&State::enabled>, &C::enable).mask(kAllCauses),
        field.operator()<&Extras::autoCleared>(0x00dc, "EIAC").mask(kVectorCauses),
        field.operator()<&Extras::autoMasked>(0x00e0, "IAM"),
        field.operator()<&Extras::vectors>(0x00e4, "IVAR"),
        constant(0x1010, "EEMNGCTL", 0x8004'0000),  // The configuration has been loaded.
        readWrite(0x102c, "EEWR", &C::extra<&Extras::eepromWrite>, &C::writeNvm),
        field.operator()<&Extras::splitSizes>(0x2170, "PSRCTL").mask(0x3f3f'3f7f),
        constant(0x4100, "Statistics of interrupts", 0).words(10),
        field.operator()<&Extras::filterControl>(0x5008, "RFCTL"),
        field.operator()<&Extras::spreading>(0x5818, "MRQC"),
        array.operator()<&Extras::redirections>(0x5c00, "RETA"),
        array.operator()<&Extras::hashKey>(0x5c80, "RSSRK"),
        readWrite(0xb600, "SYSTIM", &C::timeHalf, &C::setTimeHalf).words(2),
        readWrite(0xb608, "TIMINCA", &C::extra<&Extras::timeIncrement>, &C::setTimeIncrement),
        constant(0xb618, "TXSTMP", 0).words(2),
        constant(0xb624, "RXSTMP", 0).words(2),
    };
    using Names = std::array<std::string_view, 5>;
    const auto addRing = [&]<auto... kRing>(u32 base, Names names, void(Controller::*start)()) {
        rows.push_back(field.operator()<kRing..., &Ring::low>(base, names[0]).mask(~u32{0xf}));
        rows.push_back(field.operator()<kRing..., &Ring::high>(base + 0x04, names[1]));
        rows.push_back(field.operator()<kRing..., &Ring::bytes>(base + 0x08, names[2]).mask(0xf'ff80));
        rows.push_back(field.operator()<kRing..., &Ring::head>(base + 0x10, names[3]).mask(0xffff));
        rows.push_back(
            field.operator()<kRing..., &Ring::tail>(base + 0x18, names[4]).mask(0xffff).then(start));
    };
    addRing.operator()<&Extras::secondReceiveRing>(0x2900, {"RDBAL1", "RDBAH1", "RDLEN1", "RDH1", "RDT1"},
                                                   &C::receive);
    addRing.operator()<&Extras::secondSender, &Sender::ring>(
        0x3900, {"TDBAL1", "TDBAH1", "TDLEN1", "TDH1", "TDT1"},
        static_cast<void (Controller::*)()>(&C::transmit));
    [&]<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
        (rows.push_back(readWrite(kSettings[kIndex].offset, kSettings[kIndex].name,
                                  &C::extraAt<&Extras::settings, kIndex>,
                                  &C::setExtraAt<&Extras::settings, kIndex>)),
         ...);
    }
    (std::make_integer_sequence<unsigned, kSettings.size()>{});
    return rows;
}

// Its own take the place of the 82540EM's at the same offsets.
std::span<const emu::Register> ExpressController::registers() const {
    static const std::vector<emu::Register> kRegisters = [this] {
        std::vector<emu::Register> rows = ownRegisters();
        for (const emu::Register& row : Controller::registers()) {
            if (std::ranges::count(rows, row.offset, &emu::Register::offset) == 0) {
                rows.push_back(row);
            }
        }
        std::ranges::sort(rows, {}, &emu::Register::offset);
        return rows;
    }();
    return kRegisters;
}

std::vector<emu::Table> ExpressController::decoded() const {
    emu::Table table{.title = "82574L", .columns = {"cause", "ring", "head", "tail", "vector", "state"}};
    const std::array rings{&state_.receiveRing, &extras_.secondReceiveRing, &state_.transmitRing,
                           &extras_.secondSender.ring};
    constexpr std::array kNames{"receive 0", "receive 1", "transmit 0", "transmit 1", "other"};
    for (unsigned index = 0; index < kNames.size(); ++index) {
        const u32 route = bitField(extras_.vectors, 4 * index, 4), bit = kFirstVectorCause + index;
        std::vector<std::string> row{kNames[index], "", "", ""};
        if (index < rings.size()) {
            const Ring& ring = *rings[index];
            row = {kNames[index], fmt::format("{} at {:#x}", ring.size(), u64{ring.high} << 32 | ring.low),
                   std::to_string(ring.head), std::to_string(ring.tail)};
        }
        row.push_back(bitSet(route, 3) ? std::to_string(route & 7) : "none");
        row.push_back(fmt::format("{}{}", bitSet(state_.enabled, bit) ? "enabled" : "masked",
                                  bitSet(state_.causes, bit) ? ", raised" : ""));
        table.rows.push_back(row);
    }
    table.note = held_.empty() ? "" : "A frame waits for a descriptor.";
    return {table};
}

void ExpressController::reset() {
    phyPage_ = 0;
    phyPages_ = {};
    Controller::reset();
}

void ExpressController::resetMac() {
    constexpr u32 kChecksIpAndTransport = 0x300;
    extras_ = {.splitSizes = 0x0004'0402};
    std::ranges::transform(kSettings, extras_.settings.begin(), &Setting::initial);
    secondGathered_.clear();
    Controller::resetMac();
    state_.receiveChecksums = kChecksIpAndTransport;
}

void ExpressController::Extras::visitState(emu::StateVisitor& v) {
    v("control", control)("autoCleared", autoCleared)("autoMasked", autoMasked)("vectors", vectors);
    v("signalled", signalled)("eepromWrite", eepromWrite)("filterControl", filterControl);
    v("splitSizes", splitSizes)("spreading", spreading)("timeIncrement", timeIncrement);
    v("heldQueue", heldQueue)("heldHashKind", heldHashKind)("heldHash", heldHash)("heldChecks", heldChecks);
    v("secondReceiveRing", secondReceiveRing)("secondSender", secondSender)("redirections", redirections);
    v("hashKey", hashKey)("settings", settings)("time", time)("timeSince", timeSince);
    v.require(heldQueue < 2 && timeSince.count() >= 0);
}

void ExpressController::visitState(emu::StateVisitor& v) {
    Controller::visitState(v);
    v("extras", extras_)("secondGathered", secondGathered_)("phyPage", phyPage_)("phyPages", phyPages_);
}

// Full duplex at 1000 Mb/s. CTRL can bar it from making requests, of which none is ever outstanding.
u32 ExpressController::status() const {
    constexpr u32 kUp = 0x283, kMayMakeRequests = 1 << 19;
    return kUp | (bitSet(state_.control, 2) ? 0 : kMayMakeRequests);
}

// 10.2.2.3: an EEPROM is there and has been read, and a request for its pins is granted at once.
u32 ExpressController::nvmControl() const {
    constexpr u32 kRequest = 1 << 6, kIsPresentAndRead = 0x300, kHasOneAddressByte = 1 << 15;
    return state_.eepromControl | (state_.eepromControl & kRequest) << 1 | kIsPresentAndRead |
           kHasOneAddressByte;
}

void ExpressController::readNvm(u32 value) {
    constexpr u32 kDone = 2;
    state_.eepromRead =
        (value & 0xfffc) | (bitSet(value, 0) ? kDone | u32{eeprom_.word(bitField(value, 2, 14))} << 16 : 0);
}

// The EEPROM is write-protected.
void ExpressController::writeNvm(u32 value) { extras_.eepromWrite = (value & ~1U) | 2; }

u16 ExpressController::readPhy(unsigned number) const {
    constexpr u16 kModel = 0x0cb1;
    if (number == kPhyIdLow || number == kPhyPage) {
        return number == kPhyPage ? phyPage_ : kModel;
    }
    const unsigned page = phyPage_ % phyPages_.size();
    return page != 0 && number >= kFirstPagedRegister ? phyPages_[page][number - kFirstPagedRegister]
                                                      : phy_.read(number);
}

bool ExpressController::writePhy(unsigned number, u16 value) {
    const unsigned page = phyPage_ % phyPages_.size();
    if (number == kPhyPage) {
        phyPage_ = value;
    } else if (page != 0 && number >= kFirstPagedRegister) {
        phyPages_[page][number - kFirstPagedRegister] = value;
    } else {
        return phy_.write(number, value);
    }
    return false;
}

// It grows by the increment's low 24 bits, once in as many ticks as its high 8 say.
u64 ExpressController::time() const {
    const u64 period = extras_.timeIncrement >> 24, ticks = (clock_.now() - extras_.timeSince) / kTimeTick;
    return extras_.time + (period == 0 ? 0 : ticks / period * bitField(extras_.timeIncrement, 0, 24));
}

void ExpressController::setTimeHalf(unsigned half, u32 value) {
    extras_.time = withHalf(time(), half, value);
    extras_.timeSince = clock_.now();
}

void ExpressController::setTimeIncrement(u32 value) {
    setTimeHalf(0, timeHalf(0));
    extras_.timeIncrement = value;
}

// 7.4.4: a driver that shares the line must be able to look without losing a masked cause.
void ExpressController::noteCausesRead() {
    if (!isAsserted() && state_.enabled != 0) {
        return;
    }
    if (isAsserted() && bitSet(extras_.control, kMasksOnRead)) {
        state_.enabled &= ~extras_.autoMasked;
    }
    lowerAll();
}

void ExpressController::setCauses(u32 causes) {
    const bool isOther = (causes & kOtherCauses) != 0 && messages_.usesVectors();
    Controller::raise(causes | (isOther ? kOther : 0));
}

void ExpressController::raise(u32 causes) {
    if (messages_.usesVectors()) {
        causes |= (causes & kReceived) != 0 ? kReceiveQueue << extras_.heldQueue : 0;
        causes |= (causes & kSent) != 0 ? kTransmitQueue << (isSecondSending_ ? 1 : 0) : 0;
    }
    setCauses(causes);
}

// 7.4.2: with MSI-X, a cause sends its message when it comes to be both raised and enabled.
void ExpressController::driveLine() {
    const bool usesVectors = messages_.usesVectors();
    const u32 fresh = usesVectors ? state_.causes & state_.enabled & ~extras_.signalled : 0;
    for (unsigned index = 0; index < kVectorCount; ++index) {
        const u32 cause = 1U << (kFirstVectorCause + index), route = bitField(extras_.vectors, 4 * index, 4);
        if ((fresh & cause) != 0 && bitSet(route, 3)) {
            state_.causes &= ~(cause & extras_.autoCleared);
            state_.enabled &= ~(bitSet(extras_.control, kMasksOnMessage) ? cause & extras_.autoMasked : 0);
            messages_.signal(route & 7);
        }
    }
    extras_.signalled = usesVectors ? state_.causes & state_.enabled : 0;
    irq_.set(!usesVectors && isAsserted());
}

// The second queue takes the first one's place for its turn.
void ExpressController::transmit() {
    Controller::transmit();
    if (extras_.secondSender.ring.pending() != 0) {
        swapSenders();
        Controller::transmit();
        swapSenders();
    }
}

void ExpressController::swapSenders() {
    Sender& other = extras_.secondSender;
    std::swap(state_.transmitRing, other.ring);
    std::swap(state_.checksumContext, other.checksumContext);
    std::swap(state_.segmentContext, other.segmentContext);
    std::swap(state_.firstCommand, other.firstCommand);
    std::swap(state_.firstOptions, other.firstOptions);
    std::swap(gathered_, secondGathered_);
    isSecondSending_ = !isSecondSending_;
}

}  // namespace glassbox::devices::e1000
