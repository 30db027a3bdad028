#include "devices/scsi/unit.h"

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"

namespace glassbox::devices::scsi {

namespace {
constexpr u8 kReportLuns = 0xa0;
constexpr u64 kWholeBlocks = 4096;  // A multiple of each size of block.
}  // namespace

void Unit::reset() {
    commands_->reset();
    endCommand(Sense::None);
    lastCommand_ = 0;
    wasReset_ = false;
}

void Unit::resetByInitiator() {
    reset();
    wasReset_ = true;
}

void Unit::visitState(emu::StateVisitor& v) {
    v("commands", *commands_)("phase", phase_)("offset", offset_)("bytesLeft", bytesLeft_)("buffer", buffer_);
    v("taken", taken_)("sense", sense_)("lastCommand", lastCommand_)("wasReset", wasReset_);
    v.require(phase_ <= Phase::Write && taken_ <= buffer_.size() &&
              (phase_ == Phase::Done) == (bytesLeft_ == 0));
    v.require(phase_ != Phase::Parameters || bytesLeft_ <= UINT16_MAX);
    v.require(direction() != Direction::FromInitiator || taken_ == 0);
    v.require(offset_ >> 62 == 0);
}

std::vector<emu::Table> Unit::decoded() const {
    const u16 code = static_cast<u16>(sense_);
    return {
        {.title = "SCSI unit",
         .columns = {"kind", "last command", "bytes left", "sense"},
         .rows = {{commands_->describe(), fmt::format("{:#04x}", lastCommand_), std::to_string(bytesLeft_),
                   code == 0 ? "none" : fmt::format("key {:#x}, code {:#04x}", code >> 8, code & 0xff)}}}};
}

// SAM-4, 5.14: three commands leave a unit attention pending, or report it as their data.
void Unit::start(Packet packet, const Place& place) {
    lastCommand_ = packet[0];
    if (packet[0] == kReportLuns) {
        reportLuns(packet, place);
    } else if (!place.isAddressed) {
        answerForNobody(packet);
    } else if (packet[0] == kInquiry || !std::exchange(wasReset_, false)) {
        commands_->execute(packet);
    } else if (packet[0] == kRequestSense) {
        sendAtMost(senseData(Sense::WasReset), packet[4]);
    } else {
        endCommand(Sense::WasReset);
    }
}

// SPC-3, 6.21. LUNs past 255 have the flat form.
void Unit::reportLuns(Packet packet, const Place& place) {
    constexpr u8 kOnlyWellKnown = 1, kAll = 2;
    constexpr u16 kFlat = 0x4000;
    if (packet[2] > kAll) {
        return endCommand(Sense::InvalidField);
    }
    Bytes list;
    for (const u16 lun : packet[2] == kOnlyWellKnown ? std::vector<u16>{} : place.luns) {
        list.be(2, lun > 0xff ? kFlat | lun : lun).zeros(6);
    }
    sendAtMost(Bytes{}.be(4, list.size()).zeros(4).add(list), bigEndian(packet, 6, 4));
}

// SAM-4, 5.11
void Unit::answerForNobody(Packet packet) {
    constexpr u8 kNoDevice = 0x7f;
    if (packet[0] == kInquiry && !bitSet(packet[1], 0)) {
        sendAtMost(Bytes{kNoDevice, 0, 5, 0x12, 31, 0, 0, 0}.text("GLASSBOX", 28, ' '),
                   bigEndian(packet, 3, 2));
    } else if (packet[0] == kRequestSense) {
        sendAtMost(senseData(Sense::NoSuchUnit), packet[4]);
    } else {
        endCommand(Sense::NoSuchUnit);
    }
}

void Unit::sendAtMost(Bytes reply, u64 mostBytes) {
    reply.resize(std::min<u64>(reply.size(), mostBytes));
    sendReply(std::move(reply));
}

Unit::Direction Unit::direction() const {
    if (phase_ == Phase::Done) {
        return Direction::None;
    }
    return phase_ == Phase::Reply || phase_ == Phase::Read ? Direction::ToInitiator
                                                           : Direction::FromInitiator;
}

void Unit::begin(Phase phase, u64 offset, u64 bytes) {
    phase_ = bytes != 0 ? phase : Phase::Done;
    offset_ = offset;
    bytesLeft_ = bytes;
    buffer_.clear();
    taken_ = 0;
    sense_ = Sense::None;
}

void Unit::endCommand(Sense sense) {
    begin(Phase::Done, 0, 0);
    sense_ = sense;
}

void Unit::sendReply(Bytes reply) {
    begin(Phase::Reply, 0, reply.size());
    buffer_ = std::move(reply);
}

void Unit::receiveParameters(u32 bytes) { begin(Phase::Parameters, 0, bytes); }

bool Unit::fetch(std::span<u8> into) {
    return phase_ == Phase::Read &&
           commands_->readMedium(std::exchange(offset_, offset_ + into.size()), into);
}

void Unit::takeData(std::span<u8> into) {
    while (!into.empty()) {
        u64 count = into.size();
        bool isRead = true;
        if (taken_ < buffer_.size()) {
            count = std::min<u64>(count, buffer_.size() - taken_);
            std::copy_n(&buffer_[std::exchange(taken_, taken_ + count)], count, into.begin());
        } else if (count >= std::min(bytesLeft_, kBufferBytes)) {
            isRead = fetch(into);
        } else {
            buffer_.resize(std::min(bytesLeft_, kBufferBytes));
            count = taken_ = 0;
            isRead = fetch(buffer_);
        }
        if (!isRead) {
            std::ranges::fill(into, 0);
            return endCommand(Sense::ReadError);
        }
        into = into.subspan(count);
        bytesLeft_ -= count;
    }
    if (bytesLeft_ == 0) {
        endCommand(sense_);
    }
}

// Only whole blocks reach the medium, so a command that is abandoned tears none.
void Unit::giveData(std::span<const u8> bytes) {
    bytesLeft_ -= bytes.size();
    const auto isWorthStoring = [this](u64 size) { return bytesLeft_ == 0 || size >= kBufferBytes; };
    if (phase_ == Phase::Write && buffer_.empty() && isWorthStoring(bytes.size())) {
        return store(bytes);
    }
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    if (phase_ == Phase::Write && isWorthStoring(buffer_.size())) {
        store(std::exchange(buffer_, {}));
    } else if (phase_ == Phase::Parameters && bytesLeft_ == 0) {
        endCommand(commands_->takeParameters(buffer_));
    }
}

void Unit::store(std::span<const u8> bytes) {
    const u64 whole = bytesLeft_ == 0 ? bytes.size() : bytes.size() - bytes.size() % kWholeBlocks;
    const Sense sense = commands_->writeMedium(offset_, bytes.first(whole), bytesLeft_ == 0);
    offset_ += whole;
    buffer_.assign(bytes.begin() + whole, bytes.end());
    if (sense != Sense::None || bytesLeft_ == 0) {
        endCommand(sense);
    }
}

u32 Bus::attach(Unit& unit, std::optional<u64> target, u32 lun) {
    const auto isTaken = [&](u64 number) {
        return targets_.contains(number) && targets_[number].contains(lun);
    };
    u64 number = target.value_or(0);
    while (!target && isTaken(number)) {
        ++number;
    }
    if (number > kMostTarget || lun > kMostLun) {
        throw emu::InputError(
            fmt::format("scsi-id is at most {}, and lun at most {}", kMostTarget, kMostLun));
    }
    if (!targets_[number].emplace(lun, &unit).second) {
        throw emu::InputError(fmt::format("scsi-id={},lun={} is taken", number, lun));
    }
    return number;
}

Unit* Bus::find(u32 target, u32 lun, Unit::Place& place) const {
    const auto found = targets_.find(target);
    if (found == targets_.end()) {
        return nullptr;
    }
    const std::map<u16, Unit*>& units = found->second;
    place = {{}, units.contains(lun)};
    std::ranges::transform(units, std::back_inserter(place.luns),
                           [](const auto& entry) { return entry.first; });
    return place.isAddressed ? units.at(lun) : units.begin()->second;
}

std::vector<Unit*> Bus::unitsOf(u32 target) const {
    std::vector<Unit*> units;
    if (const auto found = targets_.find(target); found != targets_.end()) {
        std::ranges::transform(found->second, std::back_inserter(units),
                               [](const auto& entry) { return entry.second; });
    }
    return units;
}

}  // namespace glassbox::devices::scsi
