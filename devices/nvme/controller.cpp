// Controller: the registers, and the interrupts.

#include "devices/nvme/controller.h"

#include <algorithm>
#include <utility>

#include "devices/words.h"
#include "emu/base/input_error.h"

namespace glassbox::devices::nvme {

namespace {

constexpr u32 kReady = 1 << 0, kFatal = 1 << 1, kShutDown = 2 << 2;  // CSTS
constexpr u32 kLargestPageShift = 4;                                 // Of 4 KiB.

}  // namespace

Controller::Controller(emu::Bus& bus, emu::Clock& clock, std::string serial, std::function<void()> afterWork)
    : clock_(clock),
      dma_(bus),
      serial_(std::move(serial)),
      afterWork_(std::move(afterWork)),
      access_(clock, [this] { serveQueues(); }) {}

u32 Controller::addNamespace(u32 id, BlockStore store) {
    if (id == 0) {
        for (id = 1; namespaces_.contains(id);) {
            ++id;
        }
    }
    if (id > kMostNamespaces) {
        throw emu::InputError(fmt::format("nsid is at most {}", kMostNamespaces));
    }
    if (!namespaces_.emplace(id, std::move(store)).second) {
        throw emu::InputError(fmt::format("nsid={} is taken", id));
    }
    return id;
}

std::span<const emu::Register> Controller::registers() const {
    using namespace emu;
    using Self = Controller;
    constexpr u32 kNeedsContiguousQueues = 1 << 16, kHalfSecondsToReady = 15, kHasNvmCommands = 1 << 5;
    static const std::array kRegisters{
        constant(0x00, "CAP", (kMostEntries - 1) | kNeedsContiguousQueues | kHalfSecondsToReady << 24),
        constant(0x04, "CAP.high", kHasNvmCommands | kLargestPageShift << 20),
        constant(0x08, "VS", kVersion),
        readWrite(0x0c, "INTMS", &Self::interruptMask_, &Self::maskInterrupts),
        readWrite(0x10, "INTMC", &Self::interruptMask_, &Self::unmaskInterrupts),
        readWrite(0x14, "CC", &Self::written_).mask(0x00ff'fff1).then(&Self::configure),
        readOnly(0x1c, "CSTS", &Self::status_),
        constant(0x20, "NSSR", 0),
        readWrite(0x24, "AQA", &Self::adminSizes_).mask(0x0fff'0fff),
        readWrite(0x28, "ASQ, ACQ", &Self::adminBase, &Self::setAdminBase).words(4),
        constant(0x38, "CMBLOC", 0),
        constant(0x3c, "CMBSZ", 0),
        writeOnly(0x1000, "Doorbell", &Self::ring).words(2 * kQueueCount),
    };
    return kRegisters;
}

void Controller::reset() {
    disable();
    configuration_ = written_ = adminSizes_ = 0;
    adminBases_ = {};
    errors_ = {};
    counters_ = {};
}

void Controller::visitState(emu::StateVisitor& v) {
    v("access", access_)("configuration", configuration_)("written", written_)("status", status_);
    v("interruptMask", interruptMask_)("adminSizes", adminSizes_)("adminBases", adminBases_);
    v("submissions", submissions_)("completions", completions_)("features", features_);
    v("uncoalescedVectors", uncoalescedVectors_)("eventRequests", eventRequests_)("events", events_);
    v("maskedEvents", maskedEvents_)("errors", errors_)("counters", counters_);
    const auto isSound = [](const Queue& queue) {
        return queue.link < kQueueCount && std::max(queue.head, queue.tail) < std::max<u16>(queue.entries, 1);
    };
    const auto leadsSomewhere = [&](const Queue& queue) {
        return isSound(queue) && (!queue.exists() || completions_[queue.link].exists());
    };
    v.require(std::ranges::all_of(completions_, isSound) &&
              std::ranges::all_of(submissions_, leadsSomewhere));
    v.require(!isReady() || (submissions_[0].exists() && submissions_[0].link == 0));
}

// 7.3.2 and 7.6.2. While it is enabled, the size of a page cannot change.
void Controller::configure() {
    const bool wasEnabled = bitSet(configuration_, 0), isEnabled = bitSet(written_, 0);
    if (!wasEnabled || !isEnabled) {
        configuration_ = written_;
    }
    if (isEnabled && !wasEnabled) {
        enable();
    } else if (wasEnabled && !isEnabled) {
        flushAll();
        disable();
    }
    if (bitField(written_, 14, 2) != 0) {
        status_ |= flushAll() ? kShutDown : kShutDown | kFatal;
    }
}

void Controller::enable() {
    const u16 submissions = bitField(adminSizes_, 0, 12) + 1, completions = bitField(adminSizes_, 16, 12) + 1;
    const bool isSupported = bitField(configuration_, 4, 3) == 0 && bitField(configuration_, 11, 3) == 0 &&
                             bitField(configuration_, 7, 4) <= kLargestPageShift;
    if (!isSupported || submissions < 2 || completions < 2) {
        log().error("it is enabled with CC {:#x} and AQA {:#x}, which it cannot work with", configuration_,
                    adminSizes_);
        status_ = kFatal;
        return;
    }
    submissions_[0] = {.base = u64{adminBases_[1]} << 32 | adminBases_[0], .entries = submissions};
    completions_[0] = {
        .base = u64{adminBases_[3]} << 32 | adminBases_[2], .entries = completions, .interrupts = 1};
    status_ = kReady;
}

void Controller::disable() {
    access_.cancel();
    status_ = interruptMask_ = maskedEvents_ = 0;
    submissions_ = completions_ = {};
    eventRequests_.clear();
    events_.clear();
    restoreFeatures();
    driveInterrupts(0);
}

// 3.1.24 and 3.1.25. A queue's tail, and the head of one with completions, take turns.
void Controller::ring(unsigned doorbell, u32 value) {
    constexpr u8 kNoSuchDoorbell = 0, kInvalidValue = 1;
    const bool isHead = doorbell % 2 != 0;
    Queue& queue = (isHead ? completions_ : submissions_)[doorbell / 2];
    const u16 index = value;
    if (!queue.exists() || index >= queue.entries) {
        log().error("the doorbell of queue {} gets {}, but the queue has {} entries", doorbell / 2, index,
                    queue.entries);
        raiseEvent(EventType::Error, queue.exists() ? kInvalidValue : kNoSuchDoorbell);
        return schedule();
    }
    const bool wasFull = queue.isFull();
    (isHead ? queue.head : queue.tail) = index;
    if (isHead) {
        driveInterrupts(0);
    }
    if (!isHead || wasFull) {
        schedule();
    }
}

void Controller::maskInterrupts(u32 bits) {
    interruptMask_ |= bits;
    driveInterrupts(0);
}

void Controller::unmaskInterrupts(u32 bits) {
    const u32 before = std::exchange(interruptMask_, interruptMask_ & ~bits);
    driveInterrupts(card_->usesMsix() ? 0 : before & bits);
}

// 7.5.1. The pin and plain MSI have one vector, which all queues share, and only they heed the mask.
void Controller::driveInterrupts(u64 newVectors) {
    const bool isWaiting = std::ranges::any_of(
        completions_, [](const Queue& queue) { return queue.interrupts != 0 && !queue.isEmpty(); });
    const bool isRaised = isWaiting && !bitSet(interruptMask_, 0);
    card_->setInterrupt(isRaised);
    if (card_->usesMsix()) {
        for (const unsigned vector : bitsOf(newVectors)) {
            card_->sendMessage(vector);
        }
    } else if (isRaised && newVectors != 0) {
        card_->sendMessage(0);
    }
}

std::vector<emu::Table> Controller::decoded() const {
    emu::Table queues{.title = "NVMe queues",
                      .columns = {"queue", "address", "entries", "head", "tail", "leads to"}};
    const auto add = [&](std::string name, const Queue& queue, std::string link) {
        if (queue.exists()) {
            queues.rows.push_back({std::move(name), fmt::format("{:#x}", queue.base),
                                   std::to_string(queue.entries), std::to_string(queue.head),
                                   std::to_string(queue.tail), std::move(link)});
        }
    };
    for (unsigned index = 0; index < kQueueCount; ++index) {
        const Queue &submission = submissions_[index], &completion = completions_[index];
        add(fmt::format("submission {}", index), submission, fmt::format("completion {}", submission.link));
        add(fmt::format("completion {}", index), completion,
            completion.interrupts != 0 ? fmt::format("vector {}", completion.link) : "no interrupt");
    }
    if ((status_ & kFatal) != 0) {
        queues.note = "The controller has failed, and needs a reset.";
    } else if (!isReady()) {
        queues.note = "The controller is disabled.";
    } else if (!dma_.isEnabled()) {
        queues.note = "The controller is no bus master, so it fetches no commands.";
    } else if (errors_[0].number != 0) {
        queues.note = fmt::format("The last command to fail was {:#x} of queue {}, with status {:#05x}.",
                                  errors_[0].command, errors_[0].queue, errors_[0].status);
    }
    emu::Table spaces{.title = "NVMe namespaces", .columns = {"id", "blocks", "bytes each", "remarks"}};
    for (const auto& [id, store] : namespaces_) {
        spaces.rows.push_back({std::to_string(id), std::to_string(store.blockCount()),
                               std::to_string(store.blockBytes()),
                               joinWords({wordIf(store.disk().isReadOnly(), "read-only"),
                                          wordIf(store.takesDiscards(), "takes discards")})});
    }
    return {queues, spaces};
}

}  // namespace glassbox::devices::nvme
