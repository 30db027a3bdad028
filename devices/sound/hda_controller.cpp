#include "devices/sound/hda_controller.h"

#include "devices/bytes.h"

namespace glassbox::devices::hda {

namespace {

constexpr u32 kGlobalControl = 0x08, kAfterStickyRegisters = 0x10, kFirstStream = 0x80;
constexpr u32 kAliases = 0x2000;  // 3.3.44 and 3.3.45: the clock and the positions show there again.
constexpr u32 kOutOfReset = 1 << 0, kFlush = 1 << 1, kTakesUnsolicited = 1 << 8, kFlushed = 1 << 1;
constexpr u32 kControllerInterrupt = 1 << 30, kGlobalInterrupt = 1U << 31;
constexpr u32 kRingRuns = 1 << 1, kPointerReset = 1 << 15;
constexpr u32 kResponseInterrupt = 1 << 0;
constexpr u32 kAllRingSizes = 0x70, kLargestRing = 2;
constexpr u32 kImmediateBusy = 1 << 0, kImmediateValid = 1 << 1;
constexpr TickRate kBitClock{24'000'000};

u32 entriesOf(u32 sizeRegister) { return sizeRegister == 0 ? 2 : sizeRegister == 1 ? 16 : 256; }

}  // namespace

std::span<const emu::Register> Controller::registers() const {
    using namespace emu;
    using C = Controller;
    static const std::array kRegisters{
        constant(0x00, "GCAP", (kStreamCount - kInputCount) << 12 | kInputCount << 8 | 1).wide(2),
        constant(0x02, "VMIN", 0).wide(1),
        constant(0x03, "VMAJ", 1).wide(1),
        constant(0x04, "OUTPAY", 0x3c).wide(2),
        constant(0x06, "INPAY", 0x1d).wide(2),
        readWrite(kGlobalControl, "GCTL", &C::globalControl_).mask(kOutOfReset | kFlush | kTakesUnsolicited),
        readWrite(0x0c, "WAKEEN", &C::wakeEnable_).wide(2).mask(0x7fff),
        oneClears(0x0e, "STATESTS", &C::stateChanges_).wide(2),
        oneClears(0x10, "GSTS", &C::globalStatus_).wide(2),
        constant(0x18, "OUTSTRMPAY", 0x30).wide(2),
        constant(0x1a, "INSTRMPAY", 0x18).wide(2),
        readWrite(0x20, "INTCTL", &C::interruptControl_).mask(kGlobalInterrupt | kControllerInterrupt | 0xff),
        readWrite(0x24, "INTSTS", &C::interruptStatus, &C::globalStatus_).mask(0),  // Drivers write to it.
        readOnly(0x30, "WALCLK", &C::wallClock),
        // Intel's first chips have it at the earlier place.
        readWrite(0x34, "OLD_SSYNC", &C::synchronisation_).mask(0xff).then(&C::applySynchronisation),
        readWrite(0x38, "SSYNC", &C::synchronisation_).mask(0xff).then(&C::applySynchronisation),
        readWrite(0x40, "CORBLBASE", &C::commandsLow_).mask(~0x7fU),
        readWrite(0x44, "CORBUBASE", &C::commandsHigh_),
        readWrite(0x48, "CORBWP", &C::commandWrite_).wide(2).mask(0xff),
        readWrite(0x4a, "CORBRP", &C::commandRead_, &C::setCommandReadPointer).wide(2),
        readWrite(0x4c, "CORBCTL", &C::commandControl_).wide(1).mask(0x03),
        oneClears(0x4d, "CORBSTS", &C::commandStatus_).wide(1),
        readWrite(0x4e, "CORBSIZE", &C::commandSize, &C::commandSize_).wide(1).mask(0x03),
        readWrite(0x50, "RIRBLBASE", &C::responsesLow_).mask(~0x7fU),
        readWrite(0x54, "RIRBUBASE", &C::responsesHigh_),
        readWrite(0x58, "RIRBWP", &C::responseWrite_, &C::resetResponsePointer).wide(2),
        readWrite(0x5a, "RINTCNT", &C::responseCount_).wide(2).mask(0xff),
        readWrite(0x5c, "RIRBCTL", &C::responseControl_).wide(1).mask(0x07),
        oneClears(0x5d, "RIRBSTS", &C::responseStatus_).wide(1),
        readWrite(0x5e, "RIRBSIZE", &C::responseSize, &C::responseSize_).wide(1).mask(0x03),
        readWrite(0x60, "ICOI", &C::immediateCommand_),
        readOnly(0x64, "ICII", &C::immediateResponse_),
        readWrite(0x68, "ICIS", &C::immediateStatus_, &C::setImmediateStatus).wide(2),
        readWrite(0x70, "DPLBASE", &C::positionsLow_).mask(~0x7eU),
        readWrite(0x74, "DPUBASE", &C::positionsHigh_),
    };
    return kRegisters;
}

Stream* Controller::streamAt(u64 offset) const {
    const u64 index = (offset - kFirstStream) / Stream::kBytes;
    return index < streams_.size() ? streams_[index] : nullptr;
}

u64 Controller::read(u64 offset, unsigned bytes) {
    Stream* stream = streamAt(offset % kAliases);
    return stream != nullptr ? stream->read(offset % Stream::kBytes, bytes)
                             : Device::read(offset % kAliases, bytes);
}

u64 Controller::peek(u64 offset, unsigned bytes) {
    Stream* stream = streamAt(offset % kAliases);
    return stream != nullptr ? stream->peek(offset % Stream::kBytes, bytes)
                             : Device::peek(offset % kAliases, bytes);
}

void Controller::write(u64 offset, unsigned bytes, u64 value) {
    const u32 before = globalControl_;
    if ((before & kOutOfReset) == 0 && (offset < kGlobalControl || offset + bytes > kAfterStickyRegisters)) {
        return log().error("write at offset {:#x} while the controller is in reset", offset);
    }
    if (Stream* stream = streamAt(offset)) {
        return stream->write(offset % Stream::kBytes, bytes, value);
    }
    Device::write(offset, bytes, value);
    applyGlobalControl(before);
    runCommands();
    driveLine();
}

// 3.3.7. Each codec announces itself when the link comes out of reset.
void Controller::applyGlobalControl(u32 before) {
    if ((before & ~globalControl_ & kOutOfReset) != 0) {
        enterReset();
    }
    for (unsigned address = 0; (~before & globalControl_ & kOutOfReset) != 0 && address < kMostCodecs;
         ++address) {
        stateChanges_ |= codecs_[address] != nullptr ? 1 << address : 0;
    }
    globalStatus_ |= (globalControl_ & kFlush) != 0 ? kFlushed : 0;
    globalControl_ &= ~kFlush;
}

void Controller::enterReset() {
    globalControl_ = globalStatus_ = interruptControl_ = synchronisation_ = positionsLow_ = positionsHigh_ =
        0;
    commandsLow_ = commandsHigh_ = commandWrite_ = commandRead_ = commandControl_ = commandStatus_ = 0;
    responsesLow_ = responsesHigh_ = responseWrite_ = responseCount_ = responseControl_ = responseStatus_ = 0;
    immediateCommand_ = immediateResponse_ = immediateStatus_ = 0;
    commandSize_ = responseSize_ = kLargestRing;
    for (Stream* stream : streams_) {
        stream->reset();
    }
    for (Codec* codec : codecs_) {
        if (codec != nullptr) {
            codec->reset();
        }
    }
}

void Controller::reset() {
    enterReset();
    wakeEnable_ = stateChanges_ = 0;
    driveLine();
}

u32 Controller::interruptStatus() const {
    const bool hasOwn =
        (responseStatus_ & responseControl_ & kResponseInterrupt) != 0 || (stateChanges_ & wakeEnable_) != 0;
    u32 status = hasOwn ? kControllerInterrupt : 0;
    for (unsigned index = 0; index < streams_.size(); ++index) {
        status |= streams_[index]->isInterrupting() ? 1 << index : 0;
    }
    return status != 0 ? status | kGlobalInterrupt : 0;
}

void Controller::driveLine() {
    irq_.set((interruptControl_ & kGlobalInterrupt) != 0 &&
             (interruptStatus() & interruptControl_ & ~kGlobalInterrupt) != 0);
}

u32 Controller::wallClock() const { return kBitClock.ticksAt(clock_.now()); }
u32 Controller::commandSize() const { return kAllRingSizes | commandSize_; }
u32 Controller::responseSize() const { return kAllRingSizes | responseSize_; }

void Controller::applySynchronisation() {
    for (Stream* stream : streams_) {
        stream->applyControl();
    }
}

void Controller::setCommandReadPointer(u32 value) {
    commandRead_ = (value & kPointerReset) != 0 ? kPointerReset : commandRead_ & ~kPointerReset;
}

void Controller::resetResponsePointer(u32 value) {
    responseWrite_ = (value & kPointerReset) != 0 ? 0 : responseWrite_;
}

// 7.3: a codec that is not there gives no response.
std::optional<u32> Controller::ask(u32 command) {
    const unsigned address = command >> 28;
    if (address >= kMostCodecs || codecs_[address] == nullptr) {
        return std::nullopt;
    }
    return codecs_[address]->answer(bitField(command, 20, 8), bitField(command, 0, 20));
}

// 3.4.3
void Controller::setImmediateStatus(u32 value) {
    immediateStatus_ &= ~(value & kImmediateValid);
    if ((value & kImmediateBusy) == 0) {
        return;
    }
    if (const std::optional<u32> response = ask(immediateCommand_)) {
        immediateResponse_ = *response;
        immediateStatus_ = kImmediateValid | immediateCommand_ >> 28 << 4;
    }
}

// 4.4.1 and 4.4.2. All responses come before the next empty slot, which interrupts whatever RINTCNT says.
void Controller::runCommands() {
    if ((commandControl_ & kRingRuns) == 0 || !dma_.isEnabled()) {
        return;
    }
    const u32 entries = entriesOf(commandSize_);
    for (u32 left = (commandWrite_ - commandRead_) % entries; left != 0; --left) {
        commandRead_ = (commandRead_ + 1) % entries;
        std::array<u8, 4> word{};
        dma_.read((u64{commandsHigh_} << 32 | commandsLow_) + word.size() * commandRead_, word);
        const u32 command = littleEndian(word, 0, word.size());
        if (const std::optional<u32> response = ask(command);
            response && (responseControl_ & kRingRuns) != 0) {
            responseWrite_ = (responseWrite_ + 1) % entriesOf(responseSize_);
            dma_.write((u64{responsesHigh_} << 32 | responsesLow_) + u64{8} * responseWrite_,
                       Bytes{}.le(4, *response).le(4, command >> 28));
            responseStatus_ |= kResponseInterrupt;
        }
    }
}

// 3.6.1
void Controller::noteProgress(unsigned index) {
    if (bitSet(positionsLow_, 0) && dma_.isEnabled()) {
        dma_.write((u64{positionsHigh_} << 32 | (positionsLow_ & ~1U)) + u64{8} * index,
                   Bytes{}.le(4, streams_[index]->position()));
    }
    driveLine();
}

void Controller::send(unsigned number, const emu::Sound& sound) {
    for (const Codec* codec : codecs_) {
        if (codec != nullptr) {
            codec->hear(number, sound);
        }
    }
}

std::vector<emu::Table> Controller::decoded() const {
    emu::Table table{"Streams", {"index", "direction", "number", "rate", "channels", "position", "buffer"}};
    for (const Stream* stream : streams_) {
        table.rows.push_back(stream->summary());
    }
    if ((globalControl_ & kOutOfReset) == 0) {
        table.note = "The controller is in reset.";
    } else if (!dma_.isEnabled()) {
        table.note = "Bus mastering is off, so no stream or command moves.";
    }
    return {table};
}

void Controller::visitState(emu::StateVisitor& v) {
    v("globalControl", globalControl_)("wakeEnable", wakeEnable_)("stateChanges", stateChanges_);
    v("globalStatus", globalStatus_)("interruptControl", interruptControl_)("synchronisation",
                                                                            synchronisation_);
    v("positionsLow", positionsLow_)("positionsHigh", positionsHigh_);
    v("commandsLow", commandsLow_)("commandsHigh", commandsHigh_)("commandWrite", commandWrite_);
    v("commandRead", commandRead_)("commandControl", commandControl_)("commandStatus", commandStatus_);
    v("commandSize", commandSize_)("responsesLow", responsesLow_)("responsesHigh", responsesHigh_);
    v("responseWrite", responseWrite_)("responseCount", responseCount_)("responseControl", responseControl_);
    v("responseStatus", responseStatus_)("responseSize", responseSize_)("immediateCommand",
                                                                        immediateCommand_);
    v("immediateResponse", immediateResponse_)("immediateStatus", immediateStatus_);
}

}  // namespace glassbox::devices::hda
