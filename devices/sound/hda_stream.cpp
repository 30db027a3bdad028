#include "devices/sound/hda_stream.h"

#include "devices/bytes.h"

namespace glassbox::devices::hda {

namespace {

constexpr u32 kReset = 1 << 0, kRun = 1 << 1;
// In the status, and in the control register as their enables.
constexpr u32 kBufferDone = 1 << 2, kFifoError = 1 << 3, kDescriptorError = 1 << 4;
constexpr u32 kCauses = kBufferDone | kFifoError | kDescriptorError;
constexpr u32 kFifoReady = 1 << 5;
constexpr unsigned kEntryBytes = 16;

}  // namespace

std::span<const emu::Register> Stream::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x00, "CTL", &Stream::control_).wide(3).mask(0xf7'001f),
        readWrite(0x03, "STS", &Stream::status, &Stream::clearStatus).wide(1),
        readOnly(0x04, "LPIB", &Stream::position_),
        readWrite(0x08, "CBL", &Stream::cycleBytes_),
        readWrite(0x0c, "LVI", &Stream::lastValid_).wide(2).mask(0xff),
        constant(0x0e, "FIFOW", 4).wide(2),
        constant(0x10, "FIFOS", 0xff).wide(2),
        readWrite(0x12, "FMT", &Stream::format_).wide(2).mask(0x7f7f),
        readWrite(0x18, "BDPL", &Stream::listLow_).mask(~0x7fU),
        readWrite(0x1c, "BDPU", &Stream::listHigh_),
    };
    return kRegisters;
}

u64 Stream::read(u64 offset, unsigned bytes) {
    voice_.catchUp();
    return Device::read(offset, bytes);
}

void Stream::write(u64 offset, unsigned bytes, u64 value) {
    voice_.catchUp();
    Device::write(offset, bytes, value);
    if ((control_ & kReset) != 0) {
        reset();
        control_ = kReset;
    }
    applyControl();
}

void Stream::applyControl() {
    if ((control_ & kRun) != 0 && !link_.holdsBack(index_)) {
        voice_.run(rate());
    } else {
        voice_.stop();
    }
    link_.noteProgress(index_);
}

u32 Stream::status() const { return status_ | ((control_ & kRun) != 0 ? kFifoReady : 0); }

bool Stream::isInterrupting() const { return (status_ & control_ & kCauses) != 0; }

// 3.7.1
u32 Stream::rate() const {
    return (bitSet(format_, 14) ? 44'100 : 48'000) * (bitField(format_, 11, 2) + 1) /
           (bitField(format_, 8, 3) + 1);
}

PcmFormat Stream::pcm() const {
    const unsigned size = bitField(format_, 4, 3);
    return {size < 2 ? size + 1 : 4, format_ % 16 + 1, size != 0};
}

u64 Stream::samplesUntilEvent() const {
    return (u64{bytesLeft_} + pcm().frameBytes() - 1) / pcm().frameBytes();
}

// 3.6.3
void Stream::fetchBuffer() {
    std::array<u8, kEntryBytes> entry{};
    const u64 place = (u64{listHigh_} << 32 | listLow_) + u64{entry_} * kEntryBytes;
    if (link_.dma().isRam(place, entry.size(), false)) {
        link_.dma().read(place, entry);
    }
    address_ = littleEndian(entry, 0, 8);
    bytesLeft_ = littleEndian(entry, 8, 4);
    interruptsAtEnd_ = bitSet(entry[12], 0);
    if (bytesLeft_ == 0) {
        log().error("entry {} of the buffer list is empty, or is not in RAM", entry_);
        status_ |= kDescriptorError;
        control_ &= ~kRun;
        voice_.stop();
    }
}

void Stream::finishBuffer() {
    status_ |= interruptsAtEnd_ ? kBufferDone : 0;
    entry_ = entry_ < lastValid_ ? entry_ + 1 : 0;
}

void Stream::produce(std::span<emu::Sample> samples) {
    if (!link_.dma().isEnabled()) {
        return;
    }
    std::vector<u8> data = pcm().silence(samples.size());
    for (std::span<u8> rest = data; !rest.empty() && voice_.isRunning();) {
        if (bytesLeft_ == 0) {
            fetchBuffer();
            continue;
        }
        const std::span part = rest.first(std::min<u64>(rest.size(), bytesLeft_));
        if (isOutput_) {
            link_.dma().read(address_, part);
        } else {
            link_.dma().write(address_, part);
        }
        rest = rest.subspan(part.size());
        address_ += part.size();
        position_ = cycleBytes_ != 0 ? (u64{position_} + part.size()) % cycleBytes_ : 0;
        if ((bytesLeft_ -= part.size()) == 0) {
            finishBuffer();
        }
    }
    pcm().decode(data, samples);
    link_.noteProgress(index_);
}

void Stream::play(const emu::Sound& sound) {
    if (isOutput_) {
        link_.send(number(), sound);
    }
}

std::vector<std::string> Stream::summary() const {
    return {std::to_string(index_),
            isOutput_ ? "output" : "input",
            std::to_string(number()),
            voice_.text(),
            fmt::format("{} of {} bytes", pcm().channels, pcm().bytes),
            fmt::format("{} of {}", position_, cycleBytes_),
            fmt::format("{} of {}", entry_, lastValid_ + 1)};
}

void Stream::reset() {
    voice_.stop();
    control_ = status_ = position_ = cycleBytes_ = lastValid_ = format_ = listLow_ = listHigh_ = 0;
    entry_ = bytesLeft_ = address_ = 0;
    interruptsAtEnd_ = false;
}

void Stream::visitState(emu::StateVisitor& v) {
    v("voice", voice_)("control", control_)("status", status_)("position", position_)("cycleBytes",
                                                                                      cycleBytes_);
    v("lastValid", lastValid_)("format", format_)("listLow", listLow_)("listHigh", listHigh_);
    v("entry", entry_)("bytesLeft", bytesLeft_)("address", address_)("interruptsAtEnd", interruptsAtEnd_);
}

}  // namespace glassbox::devices::hda
