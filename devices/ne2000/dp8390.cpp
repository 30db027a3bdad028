// Sections are those of the DP8390D's data sheet.

#include "devices/ne2000/dp8390.h"

#include <fmt/core.h>

#include <utility>

#include "devices/words.h"

namespace glassbox::devices::ne2000 {

namespace {

using ethernet::Addressee;

// CR
constexpr u32 kStop = 1, kStart = 2, kTransmit = 4, kNoDma = 0x20;
enum RemoteCommand : u8 { kRemoteRead = 1, kRemoteWrite, kSendPacket };
// Bits of RCR
constexpr unsigned kBroadcast = 2, kMulticast = 3, kAnyStation = 4, kMonitors = 5;
// RSR and TSR
constexpr u32 kIntact = 1, kWasMissed = 0x10, kWasForGroup = 0x20;
constexpr u32 kRingHeaderBytes = 4, kMostCount = 192;

}  // namespace

// The PROM is eight bits wide on a bus of sixteen, and ends in the letters that say so.
Dp8390::Dp8390(ethernet::Cable cable, const emu::MacAddress& address, bool isRealtek)
    : cable_(std::move(cable)), isRealtek_(isRealtek) {
    const Bytes contents = Bytes{}.add(address).zeros(8).text("WW");
    for (unsigned index = 0; index < prom_.size(); ++index) {
        prom_[index] = contents[index / 2];
    }
    cable_.onArrival([this] { receive(); });
}

// 10.0. On page 0, most places have one register for reading and another for writing.
std::span<const emu::Register> Dp8390::registers() const {
    using namespace emu;
    using D = Dp8390;
    static const std::array kRegisters{
        readWrite(0x00, "CR", &D::command_, &D::setCommand).wide(1),
        writeOnly(0x01, "PSTART", &D::firstPage_).wide(1),
        readWrite(0x02, "CLDA1/PSTOP", &D::currentPage_, &D::stopPage_).wide(1),
        readWrite(0x03, "BNRY", &D::boundary_).wide(1).then(&D::noteBoundary),
        readWrite(0x04, "TSR/TPSR", &D::transmitStatus_, &D::transmitPage_).wide(1),
        writeOnly(0x05, "TBCR", &D::transmitBytes_).wide(2),
        readWrite(0x07, "ISR", &D::causes_, &D::acknowledge).wide(1).mask(0x7f),
        readWrite(0x08, "CRDA/RSAR", &D::remoteAddress_).wide(2),
        readOnly(0x0a, "ID0", &D::firstId).wide(1),
        writeOnly(0x0a, "RBCR", &D::remoteBytes_).wide(2),
        readOnly(0x0b, "ID1", &D::secondId).wide(1),
        readWrite(0x0c, "RSR/RCR", &D::receiveStatus_, &D::receiveConfig_).wide(1).mask(0x3f),
        writeOnly(0x0d, "TCR", &D::transmitConfig_).wide(1).mask(0x1f),
        writeOnly(0x0e, "DCR", &D::dataConfig_).wide(1).mask(0x7f),
        readOnly(0x0f, "CNTR2", &D::missed_).wide(1).afterRead(&D::clearMissed),
        writeOnly(0x0f, "IMR", &D::enabled_).wide(1).mask(0x7f).then(&D::driveLine),

        readWrite(0x11, "PAR", &D::station, &D::setStation).bytes(6),
        readWrite(0x17, "CURR", &D::currentPage_).wide(1).then(&D::receive),
        readWrite(0x18, "MAR", &D::group, &D::setGroup).bytes(8),

        readOnly(0x21, "PSTART", &D::firstPage_).wide(1),
        readOnly(0x22, "PSTOP", &D::stopPage_).wide(1),
        readWrite(0x23, "RNPP", &D::remoteNextPage_).wide(1),
        readOnly(0x24, "TPSR", &D::transmitPage_).wide(1),
        readOnly(0x2c, "RCR", &D::receiveConfig_).wide(1),
        readOnly(0x2d, "TCR", &D::transmitConfig_).wide(1),
        readOnly(0x2e, "DCR", &D::dataConfig_).wide(1),
        readOnly(0x2f, "IMR", &D::enabled_).wide(1),

        // Realtek's: twisted pair, and full duplex.
        constant(0x33, "CONFIG0", 0).wide(1),
        constant(0x35, "CONFIG2", 0x40).wide(1),
        constant(0x36, "CONFIG3", 0x40).wide(1),
    };
    return kRegisters;
}

std::vector<emu::Table> Dp8390::decoded() const {
    const std::string takes =
        joinWords({"its own", wordIf(bitSet(receiveConfig_, kAnyStation), "any station's"),
                   wordIf(bitSet(receiveConfig_, kBroadcast), "broadcasts"),
                   wordIf(bitSet(receiveConfig_, kMulticast), "its groups'")});
    return {{.title = "NE2000",
             .columns = {"part", "state"},
             .rows = {{"controller", joinWords({isRunning() ? "running" : "stopped",
                                                wordIf(isLoopedBack(), "looped back")})},
                      {"address", ethernet::addressText(station_)},
                      {"frames taken", bitSet(receiveConfig_, kMonitors) ? "none" : takes},
                      {"receive ring", fmt::format("pages {:#x} up to {:#x}, next {:#x}, boundary {:#x}",
                                                   firstPage_, stopPage_, currentPage_, boundary_)},
                      {"remote DMA", fmt::format("{} bytes left at {:#x}", remoteBytes_, remoteAddress_)}},
             .note = wordIf(!held_.empty(), "A frame waits for room in the ring.")}};
}

void Dp8390::reset() {
    ram_ = {};
    station_ = {};
    groups_ = {};
    dataConfig_ = receiveConfig_ = firstPage_ = stopPage_ = boundary_ = currentPage_ = 0;
    receiveStatus_ = missed_ = transmitPage_ = transmitBytes_ = transmitStatus_ = 0;
    remoteAddress_ = remoteBytes_ = remoteNextPage_ = 0;
    restart();
}

// 11.0
void Dp8390::restart() {
    command_ = kStop | kNoDma;
    causes_ = kHasStopped;
    enabled_ = transmitConfig_ = 0;
    hasBacklog_ = hasBoundaryMoved_ = false;
    driveLine();
    receive();
}

void Dp8390::visitState(emu::StateVisitor& v) {
    v("ram", ram_)("station", station_)("groups", groups_)("held", held_)("command", command_);
    v("causes", causes_)("enabled", enabled_)("dataConfig", dataConfig_)("transmitConfig", transmitConfig_);
    v("receiveConfig", receiveConfig_)("firstPage", firstPage_)("stopPage", stopPage_)("boundary", boundary_);
    v("currentPage", currentPage_)("receiveStatus", receiveStatus_)("missed", missed_);
    v("transmitPage", transmitPage_)("transmitBytes", transmitBytes_)("transmitStatus", transmitStatus_);
    v("remoteAddress", remoteAddress_)("remoteBytes", remoteBytes_)("remoteNextPage", remoteNextPage_);
    v("hasBacklog", hasBacklog_)("hasBoundaryMoved", hasBoundaryMoved_);
    v.require(transmitBytes_ <= UINT16_MAX);
}

u8 Dp8390::load(u16 address) const {
    if (address < kRamBase) {
        return prom_[address % prom_.size()];
    }
    return address - kRamBase < kRamBytes ? ram_[address - kRamBase] : 0xff;
}

void Dp8390::store(u16 address, u8 byte) {
    if (address - kRamBase < kRamBytes) {
        ram_[address - kRamBase] = byte;
    }
}

// Both DMA channels wrap at the end of the ring.
u16 Dp8390::after(u16 address) const {
    return address + 1U == stopPage_ * kPageBytes ? firstPage_ * kPageBytes : address + 1;
}

// DCR.WTS makes each transfer a word, of which a narrow access sees a half.
unsigned Dp8390::widthOf(unsigned bytes) const { return std::max(bytes, bitSet(dataConfig_, 0) ? 2U : 1U); }

u32 Dp8390::peekData(unsigned bytes) const {
    u32 value = 0;
    u16 address = remoteAddress_;
    for (unsigned index = 0; index < bytes; ++index, address = after(address)) {
        value |= u32{load(address)} << 8 * index;
    }
    return value;
}

u32 Dp8390::readData(unsigned bytes) {
    const u32 value = peekData(bytes);
    moveRemote(widthOf(bytes));
    return value;
}

void Dp8390::writeData(unsigned bytes, u32 value) {
    if (remoteBytes_ == 0) {
        return log().error("write to the data port, with no remote DMA under way");
    }
    u16 address = remoteAddress_;
    for (unsigned index = 0; index < widthOf(bytes); ++index, address = after(address)) {
        store(address, value >> 8 * index);
    }
    moveRemote(widthOf(bytes));
}

void Dp8390::moveRemote(unsigned bytes) {
    for (unsigned index = 0; index < bytes; ++index) {
        remoteAddress_ = after(remoteAddress_);
    }
    const bool ends = remoteBytes_ != 0 && remoteBytes_ <= bytes;
    remoteBytes_ -= std::min(remoteBytes_, bytes);
    if (!ends) {
        return;
    }
    raise(kDmaDone);
    if (bitField(command_, 3, 3) == kSendPacket) {
        boundary_ = remoteNextPage_;
        noteBoundary();
    }
}

// With neither STP nor STA, it goes on as it was.
void Dp8390::setCommand(u32 value) {
    constexpr u32 kRunBits = kStop | kStart;
    command_ = (value & ~kTransmit) | ((value & kRunBits) == 0 ? command_ & kRunBits : 0);
    causes_ = (causes_ & ~kHasStopped) | (isRunning() ? 0 : u32{kHasStopped});
    const u64 remote = bitField(value, 3, 3);
    if (remote == kSendPacket) {  // 8.0: it reads the frame at the boundary, header first.
        remoteAddress_ = boundary_ * kPageBytes;
        remoteNextPage_ = peekData(2) >> 8;
        remoteBytes_ = peekData(4) >> 16;
    } else if ((remote == kRemoteRead || remote == kRemoteWrite) && remoteBytes_ == 0) {
        raise(kDmaDone);
    }
    if ((value & kTransmit) != 0 && isRunning()) {
        transmit();
    }
    receive();
}

void Dp8390::noteBoundary() {
    hasBacklog_ |= !held_.empty();
    hasBoundaryMoved_ = true;
    receive();
}

// Frames that have waited come faster than any wire would bring them, so a driver may stop reading before the
// ring is empty. On a wire they would interrupt again as they came. Here PRX stays set while the driver
// catches up.
void Dp8390::acknowledge(u32 causes) {
    if ((causes & kReceived) != 0) {
        const u32 afterBoundary = boundary_ + 1 == stopPage_ ? firstPage_ : boundary_ + 1;
        hasBacklog_ &= currentPage_ != boundary_ && currentPage_ != afterBoundary;
        causes &= std::exchange(hasBoundaryMoved_, false) && hasBacklog_ ? ~u32{kReceived} : ~u32{0};
    }
    causes_ &= ~causes;
    driveLine();
}

void Dp8390::raise(u32 causes) {
    causes_ |= causes;
    driveLine();
}

void Dp8390::driveLine() { irq_.set((causes_ & enabled_) != 0); }

// 12.0: it takes both TCR.LB and a clear DCR.LS.
bool Dp8390::isLoopedBack() const { return bitField(transmitConfig_, 1, 2) != 0 && !bitSet(dataConfig_, 3); }

// A frame that is looped back never reaches the ring.
void Dp8390::transmit() {
    Bytes frame(transmitBytes_);
    for (u16 address = transmitPage_ * kPageBytes; u8 & byte : frame) {
        byte = load(address++);
    }
    if (!isLoopedBack()) {
        cable_.send(frame);
    }
    transmitStatus_ = kIntact;
    raise(kSent);
}

bool Dp8390::isWanted(std::span<const u8> frame) const {
    switch (ethernet::addresseeOf(frame, station_)) {
        case Addressee::Own: return true;
        case Addressee::Other: return bitSet(receiveConfig_, kAnyStation);
        case Addressee::All: return bitSet(receiveConfig_, kBroadcast);
        default: return bitSet(receiveConfig_, kMulticast) && ethernet::isInGroupTable(frame, groups_);
    }
}

void Dp8390::receive() {
    const bool listens = isRunning() && !isLoopedBack() && !bitSet(receiveConfig_, kMonitors);
    while (held_.empty() || !listens || storeHeld()) {
        held_.clear();
        std::optional<Bytes> frame = cable_.take();
        if (!frame) {
            return;
        }
        if (listens && isWanted(*frame)) {
            ethernet::finishAsOnWire(*frame);
            held_ = std::move(*frame);
        }
    }
}

// 7.0. Returns whether the frame is done with. The ring is never filled, since it would then look empty.
bool Dp8390::storeHeld() {
    const u32 pages = roundUp(kRingHeaderBytes + held_.size(), kPageBytes) / kPageBytes;
    const u32 ringPages = stopPage_ - std::min(firstPage_, stopPage_);
    if (currentPage_ == stopPage_) {
        currentPage_ = firstPage_;
    }
    if (pages >= ringPages || currentPage_ - firstPage_ >= ringPages) {
        receiveStatus_ = kWasMissed;
        missed_ = std::min(missed_ + 1, kMostCount);
        raise(bitSet(missed_, 7) ? u32{kCounterIsHalfFull} : 0);
        return true;
    }
    if (pages >= (currentPage_ < boundary_ ? 0 : ringPages) + boundary_ - currentPage_) {
        return false;
    }
    const u32 next = firstPage_ + (currentPage_ - firstPage_ + pages) % ringPages;
    receiveStatus_ = kIntact | (bitSet(held_[0], 0) ? kWasForGroup : 0);
    const Bytes entry = Bytes{}.le(1, receiveStatus_).le(1, next).le(2, held_.size()).add(held_);
    for (u16 address = currentPage_ * kPageBytes; const u8 byte : entry) {
        store(address, byte);
        address = after(address);
    }
    currentPage_ = next;
    raise(kReceived);
    return true;
}

}  // namespace glassbox::devices::ne2000
