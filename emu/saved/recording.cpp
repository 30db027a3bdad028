#include "emu/saved/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/machine/digest.h"

namespace glassbox::emu {

using Entry = Journal::Entry;

namespace {

constexpr std::chrono::milliseconds kMarkPeriod{100};

// The kinds of record, by Entry::Kind.
constexpr std::array<std::string_view, 8> kEntryKinds{"push",        "boot", "setRegister", "setVirtual",
                                                      "setPhysical", "mark", "reply",       "failure"};

void visitFields(Entry& entry, StateVisitor& v) {
    entry.moment.visitState(v);
    if (entry.kind == Entry::Kind::Push && !v.has("number")) {
        v("channel", entry.channel);
        return;
    }
    v("cpu", entry.cpu)("number", entry.number);
    if (entry.kind == Entry::Kind::Push) {
        entry.channel = Channel::ofVersion1(entry.number);
    }
    if (entry.kind == Entry::Kind::SetRegister) {
        v("name", entry.name);
    }
}

// Only so many of the entries before it count.
struct RewindFields {
    u64 inputs = 0, replies = 0;

    void visitState(StateVisitor& v) { v("inputs", inputs)("replies", replies); }
};

struct EndFields {
    u8 exitStatus = 0;
    std::string digest;  // Empty if the run was left in its past.

    void visitState(StateVisitor& v) { v("exitStatus", exitStatus)("digest", digest); }
};

std::vector<u8> stateOf(Machine& machine) {
    return encodeFields([&](StateVisitor& v) { machine.visitAllButRam(v); });
}

void addEntry(ArchiveWriter& archive, const Entry& entry) {
    Entry fields{entry.kind, entry.number, {}, entry.name, entry.moment, entry.cpu, entry.channel};
    archive.add(
        std::string(kEntryKinds.at(static_cast<unsigned>(entry.kind))),
        [&](StateVisitor& v) { visitFields(fields, v); }, entry.bytes);
}

Entry markOf(Machine& machine) {
    return {.kind = Entry::Kind::Mark,
            .number = machine.cpu().pc(),
            .moment = machine.moment(),
            .cpu = machine.cpu().index()};
}

struct Entries {
    std::vector<Entry> inputs, replies;
};

Entries readEntries(const ArchiveReader& archive) {
    std::vector<Entry> inputs, replies;
    for (const ArchiveReader::Record& record : archive.records()) {
        if (const auto* kind = std::ranges::find(kEntryKinds, record.kind); kind != kEntryKinds.end()) {
            Entry entry{static_cast<Entry::Kind>(kind - kEntryKinds.begin()), 0, archive.data(record)};
            archive.readFields(record, [&](StateVisitor& v) { visitFields(entry, v); });
            (entry.isWithinStep() ? replies : inputs).push_back(std::move(entry));
        } else if (record.kind == "rewind") {
            const auto kept = archive.fieldsOf<RewindFields>(record);
            inputs.resize(std::min<u64>(inputs.size(), kept.inputs));
            replies.resize(std::min<u64>(replies.size(), kept.replies));
        }
    }
    return {std::move(inputs), std::move(replies)};
}

std::optional<u8> exitStatusOf(const ArchiveReader& archive) {
    const ArchiveReader::Record* end = archive.find("end");
    return end == nullptr ? std::nullopt : std::optional{archive.fieldsOf<EndFields>(*end).exitStatus};
}

}  // namespace

Recorder::Recorder(ArchiveWriter& archive, Journal& journal, Machine& machine, bool sharesJournal)
    : archive_(archive), journal_(journal), machine_(machine), sharesJournal_(sharesJournal) {
    journal.listen(*this);
}

void Recorder::noteEntry(const Entry& entry) { addEntry(archive_, entry); }

void Recorder::noteNewFuture() {
    archive_.add("rewind", RewindFields{journal_.cursor().inputs, journal_.cursor().replies});
}

void Recorder::mark() {
    journal_.note(markOf(machine_));
    marked_ = machine_.moment();
    markedOutputs_ = journal_.cursor().outputs;
    markedAt_ = std::chrono::steady_clock::now();
}

void Recorder::noteExchange() {
    const bool isDue = journal_.cursor().outputs != markedOutputs_ ||
                       std::chrono::steady_clock::now() - markedAt_ >= kMarkPeriod;
    if (isDue && machine_.moment() != marked_ && machine_.moment().ops == 0 && !journal_.isPast()) {
        mark();
    }
    archive_.flush();
    if (!sharesJournal_) {
        journal_.forgetBefore(journal_.cursor());
    }
}

void Recorder::finish(u8 exitStatus) {
    if (journal_.isPast()) {
        archive_.add("end", EndFields{exitStatus});
    } else {
        mark();
        archive_.add("end", EndFields{exitStatus, digestOf(machine_)}, stateOf(machine_));
    }
    archive_.flush();
}

void addWholeRun(ArchiveWriter& archive, const Journal& journal, Machine& machine) {
    journal.forEachEntry([&](const Entry& entry) { addEntry(archive, entry); });
    addEntry(archive, markOf(machine));
    archive.add("end", EndFields{0, digestOf(machine)}, stateOf(machine));
}

Replay::Replay(const ArchiveReader& archive, Journal& journal, Moment start)
    : archive_(archive), end_(archive.find("end")) {
    auto [inputs, replies] = readEntries(archive);
    const Moment end = inputs.empty() ? start : inputs.back().moment.withoutOps();
    std::ranges::move(replies, std::back_inserter(inputs));
    journal.load(std::move(inputs), end);
}

Replay::Summary Replay::summarise(const ArchiveReader& archive) {
    const std::vector<Entry> inputs = readEntries(archive).inputs;
    return {inputs.empty() ? Moment{} : inputs.back().moment, exitStatusOf(archive)};
}

std::optional<u8> Replay::exitStatus() const { return exitStatusOf(archive_); }

std::optional<std::string> Replay::compare(Machine& machine, const std::string& digest) const {
    const std::string recorded = end_ == nullptr ? "" : archive_.fieldsOf<EndFields>(*end_).digest;
    if (recorded.empty() || recorded == digest) {
        return std::nullopt;
    }
    const std::vector<u8> then = archive_.data(*end_), now = stateOf(machine);
    const std::vector<Field> expected = splitFields(then), found = splitFields(now);
    const auto differing = std::ranges::mismatch(expected, found, [](const Field& a, const Field& b) {
        return a.name == b.name && std::ranges::equal(a.value, b.value);
    });
    return fmt::format("the replay departs from its recording by its end, at step {}: {} is not as it was",
                       machine.steps(), differing.in1 == expected.end() ? "RAM" : quote(differing.in1->name));
}

}  // namespace glassbox::emu
