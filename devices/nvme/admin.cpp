// Controller: the admin commands about queues, events and features (chapter 5).

#include <algorithm>

#include "devices/nvme/controller.h"

namespace glassbox::devices::nvme {

namespace {

// 5.21.1. Each is the index of its value too.
enum FeatureId : u8 {
    kArbitration = 0x01,
    kPowerManagement,
    kTemperature = 0x04,
    kErrorRecovery,
    kWriteCache,
    kQueueCounts,
    kCoalescing,
    kVectorConfiguration,
    kAtomicity,
    kEventConfiguration,
    kLowTemperature,  // Not an identifier, but the other threshold of kTemperature.
};

struct Feature {
    FeatureId id;
    u32 usual, changeable;
};
constexpr u32 kAllQueues = (Controller::kQueueCount - 2) * 0x1'0001;
constexpr std::array kFeatures{
    Feature{kArbitration, 0, 0xffff'ff07},
    Feature{kPowerManagement, 0, 0xe0},
    Feature{kTemperature, 343, 0xffff},
    Feature{kErrorRecovery, 0, 0xffff},
    Feature{kWriteCache, 1, 1},
    Feature{kQueueCounts, kAllQueues, 0},
    Feature{kCoalescing, 0, 0xffff},
    Feature{kVectorConfiguration, 0, 0},
    Feature{kAtomicity, 0, 1},
    Feature{kEventConfiguration, 0, 0xff},
    Feature{kLowTemperature, 0, 0xffff},
};

const Feature& featureOf(const Command& command) {
    const u8 id = command.word(10);
    const u32 value = command.word(11), sensor = bitField(value, 16, 4), threshold = bitField(value, 20, 2);
    require(id != kLowTemperature &&
            (id != kTemperature || ((sensor == 0 || sensor == 0xf) && threshold <= 1)));
    require(id != kVectorConfiguration || command.low(11) < Controller::kQueueCount);
    const u8 place = id == kTemperature && threshold == 1 ? u8{kLowTemperature} : id;
    const auto* feature = std::ranges::find(kFeatures, place, &Feature::id);
    require(feature != kFeatures.end());
    return *feature;
}

}  // namespace

Outcome Controller::administer(const Command& command) {
    switch (command.opcode()) {
        case 0x00: return deleteSubmissionQueue(command);
        case 0x01: return createSubmissionQueue(command);
        case 0x02: return getLogPage(command);
        case 0x04: return deleteCompletionQueue(command);
        case 0x05: return createCompletionQueue(command);
        case 0x06: return identify(command);
        case 0x08: return abort(command);
        case 0x09: return setFeature(command);
        case 0x0a: return getFeature(command);
        case 0x0c: return requestEvent(command);
        default: throw Refusal{Status::InvalidOpcode};
    }
}

Controller::Queue Controller::describeQueue(const Command& command, std::span<const Queue> others) const {
    const u32 id = command.low(10), entries = command.high(10) + 1;
    require(id < kQueueCount && !others[id].exists(), Status::InvalidQueue);
    require(entries >= 2 && entries <= kMostEntries, Status::InvalidQueueSize);
    require(bitSet(command.word(11), 0));  // It is contiguous.
    require(command.prp1() % pageBytes() == 0, Status::InvalidPrpOffset);
    return {.base = command.prp1(), .entries = static_cast<u16>(entries), .link = command.high(11)};
}

Outcome Controller::createSubmissionQueue(const Command& command) {
    const Queue queue = describeQueue(command, submissions_);
    require(queue.link != 0 && queue.link < kQueueCount && completions_[queue.link].exists(),
            Status::InvalidCompletionQueue);
    submissions_[command.low(10)] = queue;
    return {};
}

Outcome Controller::createCompletionQueue(const Command& command) {
    Queue queue = describeQueue(command, completions_);
    require(queue.link < kQueueCount, Status::InvalidVector);
    queue.interrupts = bitField(command.word(11), 1, 1);
    completions_[command.low(10)] = queue;
    return {};
}

// What it still holds is aborted without a word, as 5.6 allows.
Outcome Controller::deleteSubmissionQueue(const Command& command) {
    const u16 id = command.low(10);
    require(id != 0 && id < kQueueCount && submissions_[id].exists(), Status::InvalidQueue);
    submissions_[id] = {};
    return {};
}

Outcome Controller::deleteCompletionQueue(const Command& command) {
    const u16 id = command.low(10);
    require(id != 0 && id < kQueueCount && completions_[id].exists(), Status::InvalidQueue);
    require(std::ranges::count(submissions_, id, &Queue::link) == 0, Status::InvalidDeletion);
    completions_[id] = {};
    return {};
}

// Only a request for an event is ever outstanding. Its completion comes first, so both need room.
Outcome Controller::abort(const Command& command) {
    constexpr u32 kNotAborted = 1;
    const Queue& queue = completions_[0];
    const auto request = std::ranges::find(eventRequests_, command.high(10));
    if (command.low(10) != 0 || request == eventRequests_.end() ||
        queue.after(queue.after(queue.tail)) == queue.head) {
        return {.result = kNotAborted};
    }
    post(0, *request, {Status::AbortRequested});
    eventRequests_.erase(request);
    return {};
}

Outcome Controller::requestEvent(const Command& command) {
    require(eventRequests_.size() < kMostEventRequests, Status::TooManyEventRequests);
    eventRequests_.push_back(command.id());
    return {Status::Held};
}

void Controller::restoreFeatures() {
    for (const Feature& feature : kFeatures) {
        features_.at(feature.id) = feature.usual;
    }
    uncoalescedVectors_ = 0;
}

bool Controller::isCacheOn() const { return features_[kWriteCache] != 0; }

bool Controller::isTemperatureOutOfBounds() const {
    return kKelvin >= features_[kTemperature] || kKelvin <= features_[kLowTemperature];
}

// Nothing can be saved, so a saved value is the usual one.
Outcome Controller::getFeature(const Command& command) {
    enum Selection : u8 { kCurrent, kUsual, kSaved, kCapabilities };
    constexpr u32 kIsChangeable = 1 << 2;
    const Feature& feature = featureOf(command);
    const u32 selection = bitField(command.word(10), 8, 3);
    require(selection <= kCapabilities);
    if (selection == kCapabilities) {
        return {.result = kIsChangeable};
    }
    if (feature.id == kVectorConfiguration) {
        const bool isUncoalesced = selection == kCurrent && bitSet(uncoalescedVectors_, command.low(11));
        return {.result = command.low(11) | (isUncoalesced ? 1U << 16 : 0)};
    }
    return {.result = selection == kCurrent ? features_[feature.id] : feature.usual};
}

Outcome Controller::setFeature(const Command& command) {
    constexpr u8 kTemperatureEvent = 1;
    const Feature& feature = featureOf(command);
    const u32 value = command.word(11);
    require(!bitSet(command.word(10), 31), Status::NotSaveable);
    switch (feature.id) {
        case kPowerManagement: require(bitField(value, 0, 5) == 0); break;  // It has one state.
        case kErrorRecovery: require(!bitSet(value, 16)); break;  // To read a discarded block is no error.
        case kWriteCache: require(bitSet(value, 0) || flushAll(), Status::WriteFault); break;
        case kQueueCounts:
            require(command.low(11) != UINT16_MAX && command.high(11) != UINT16_MAX);
            require(std::ranges::count_if(completions_, &Queue::exists) == 1, Status::SequenceError);
            return {.result = kAllQueues};
        case kVectorConfiguration:
            uncoalescedVectors_ &= ~(u64{1} << command.low(11));
            uncoalescedVectors_ |= bitField(u64{value}, 16, 1) << command.low(11);
            break;
        default: break;
    }
    const auto warns = [this] {
        return isTemperatureOutOfBounds() && bitSet(features_[kEventConfiguration], 1);
    };
    const bool hasWarned = warns();
    features_[feature.id] = value & feature.changeable;
    if (warns() && !hasWarned) {
        raiseEvent(EventType::Health, kTemperatureEvent);
    }
    return {};
}

}  // namespace glassbox::devices::nvme
