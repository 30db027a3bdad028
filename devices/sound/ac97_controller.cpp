#include "devices/sound/ac97_controller.h"

#include "devices/bytes.h"

namespace glassbox::devices::ac97 {

namespace {

constexpr unsigned kRingEntries = 32, kEntryBytes = 8;
// x_SR
constexpr u32 kHalted = 1 << 0, kAtLastValid = 1 << 1, kLastDone = 1 << 2, kBufferDone = 1 << 3;
// x_CR
constexpr u32 kRun = 1 << 0, kResetRegisters = 1 << 1, kLastInterrupts = 1 << 2, kBufferInterrupts = 1 << 4;
constexpr u32 kEnables = 0x1c;
// GLOB_CNT and GLOB_STA
constexpr u32 kOutOfColdReset = 1 << 1, kWarmReset = 1 << 2, kCodecReady = 1 << 8;
constexpr unsigned kFirstChannelCause = 5;

}  // namespace

std::span<const emu::Register> Channel::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x00, "BDBAR", &Channel::list_).mask(~7U),
        readOnly(0x04, "CIV", &Channel::current_).wide(1),
        readWrite(0x05, "LVI", &Channel::lastValid_).wide(1).mask(kRingEntries - 1),
        readWrite(0x06, "SR", &Channel::status, &Channel::clearStatus).wide(2),
        readOnly(0x08, "PICB", &Channel::wordsLeft_).wide(2),
        readOnly(0x0a, "PIV", &Channel::prefetched_).wide(1),
        readWrite(0x0b, "CR", &Channel::control_, &Channel::setControl).wide(1),
    };
    return kRegisters;
}

u32 Channel::status() const {
    return causes_ | (voice_.isRunning() ? 0 : kHalted) | (isAtEnd() ? kAtLastValid : 0);
}

bool Channel::isInterrupting() const {
    return ((causes_ & kLastDone) != 0 && (control_ & kLastInterrupts) != 0) ||
           ((causes_ & kBufferDone) != 0 && (control_ & kBufferInterrupts) != 0);
}

void Channel::setControl(u32 value) {
    if ((value & kResetRegisters) != 0) {
        value = control_ & kEnables;
        reset();
    }
    control_ = value & (kEnables | kRun);
}

u64 Channel::read(u64 offset, unsigned bytes) {
    voice_.catchUp();
    return Device::read(offset, bytes);
}

void Channel::write(u64 offset, unsigned bytes, u64 value) {
    voice_.catchUp();
    Device::write(offset, bytes, value);
    follow();
}

void Channel::follow() {
    voice_.catchUp();
    if ((control_ & kRun) != 0) {
        fetchBuffers();
    }
    if ((control_ & kRun) != 0 && !isAtEnd()) {
        voice_.run(codec_.rate(path_));
    } else {
        voice_.stop();
    }
    controller_.driveLine();
}

// It passes over empty buffers, but not over the last valid one.
void Channel::fetchBuffers() {
    for (unsigned count = 0;
         count < kRingEntries && wordsLeft_ == 0 && !isAtEnd() && controller_.dma().isEnabled(); ++count) {
        current_ = prefetched_ % kRingEntries;
        prefetched_ = (current_ + 1) % kRingEntries;
        std::array<u8, kEntryBytes> entry{};
        controller_.dma().read(list_ + current_ * kEntryBytes, entry);
        address_ = littleEndian(entry, 0, 4) & ~1U;
        wordsLeft_ = littleEndian(entry, 4, 2);
        interruptsAtEnd_ = bitSet(entry[7], 7);
        hasFetched_ = true;
        if (wordsLeft_ == 0) {
            finishBuffer();
        }
    }
}

void Channel::finishBuffer() {
    causes_ |= (interruptsAtEnd_ ? kBufferDone : 0) | (isAtEnd() ? kLastDone : 0);
}

void Channel::produce(std::span<emu::Sample> samples) {
    const emu::DmaPort& dma = controller_.dma();
    std::vector<u8> data = pcm().silence(samples.size());
    fetchBuffers();
    for (std::span<u8> rest = data; !rest.empty() && wordsLeft_ != 0 && dma.isEnabled(); fetchBuffers()) {
        const std::span part = rest.first(std::min<u64>(rest.size(), u64{2} * wordsLeft_));
        if (path_ == Codec::Path::Output) {
            dma.read(address_, part);
        } else {
            dma.write(address_, part);
        }
        rest = rest.subspan(part.size());
        address_ += part.size();
        if ((wordsLeft_ -= part.size() / 2) == 0) {
            finishBuffer();
        }
    }
    if (isAtEnd()) {
        voice_.stop();
    }
    pcm().decode(data, samples);
    codec_.outputGain().apply(samples);
    controller_.driveLine();
}

std::vector<std::string> Channel::summary() const {
    constexpr std::array kNames{"PCM in", "PCM out", "microphone"};
    return {kNames[static_cast<unsigned>(path_)],
            (control_ & kRun) != 0 && isAtEnd() ? "out of buffers" : voice_.text(), std::to_string(current_),
            std::to_string(lastValid_), std::to_string(wordsLeft_)};
}

void Channel::reset() {
    voice_.stop();
    list_ = current_ = lastValid_ = prefetched_ = causes_ = control_ = address_ = wordsLeft_ = 0;
    hasFetched_ = interruptsAtEnd_ = false;
}

void Channel::visitState(emu::StateVisitor& v) {
    v("voice", voice_)("list", list_)("current", current_)("lastValid", lastValid_)("prefetched",
                                                                                    prefetched_);
    v("causes", causes_)("control", control_)("address", address_)("wordsLeft", wordsLeft_);
    v("hasFetched", hasFetched_)("interruptsAtEnd", interruptsAtEnd_);
}

Controller::Controller(emu::Bus& bus, Codec& codec) : dma_(bus), codec_(codec) {
    codec.aroundAccess([this] { followCodec(); });
}

std::span<const emu::Register> Controller::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x2c, "GLOB_CNT", &Controller::globalControl_, &Controller::setGlobalControl).mask(0x3f),
        readWrite(0x30, "GLOB_STA", &Controller::globalStatus, &Controller::powerFlags_).mask(0x3'0000),
        readOnly(0x34, "CAS", &Controller::semaphore_).wide(1).afterRead(&Controller::takeSemaphore),
    };
    return kRegisters;
}

// An access to the codec ends at once, and frees the semaphore.
void Controller::followCodec() {
    semaphore_ = 0;
    for (Channel* channel : channels_) {
        channel->follow();
    }
}

void Controller::setGlobalControl(u32 value) {
    if ((globalControl_ & ~value & kOutOfColdReset) != 0) {
        codec_.reset();
        followCodec();
    }
    globalControl_ = value & ~kWarmReset;
}

u32 Controller::globalStatus() const {
    u32 status = kCodecReady | powerFlags_;
    for (unsigned index = 0; index < channels_.size(); ++index) {
        status |= channels_[index]->isInterrupting() ? 1 << (kFirstChannelCause + index) : 0;
    }
    return status;
}

void Controller::driveLine() { irq_.set(std::ranges::any_of(channels_, &Channel::isInterrupting)); }

Channel* Controller::channelAt(u64 offset) const {
    const u64 index = offset / Channel::kBytes;
    return index < channels_.size() && offset % Channel::kBytes < Channel::kUsedBytes ? channels_[index]
                                                                                      : nullptr;
}

u64 Controller::read(u64 offset, unsigned bytes) {
    Channel* channel = channelAt(offset);
    return channel != nullptr ? channel->read(offset % Channel::kBytes, bytes) : Device::read(offset, bytes);
}

u64 Controller::peek(u64 offset, unsigned bytes) {
    Channel* channel = channelAt(offset);
    return channel != nullptr ? channel->peek(offset % Channel::kBytes, bytes) : Device::peek(offset, bytes);
}

void Controller::write(u64 offset, unsigned bytes, u64 value) {
    if (Channel* channel = channelAt(offset)) {
        return channel->write(offset % Channel::kBytes, bytes, value);
    }
    Device::write(offset, bytes, value);
}

std::vector<emu::Table> Controller::decoded() const {
    emu::Table table{"Channels", {"channel", "rate", "buffer", "last valid", "words left"}};
    for (const Channel* channel : channels_) {
        table.rows.push_back(channel->summary());
    }
    table.note = dma_.isEnabled() ? "" : "Bus mastering is off, so no channel moves.";
    return {table};
}

}  // namespace glassbox::devices::ac97
