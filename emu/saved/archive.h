#pragma once

#include "emu/base/notify.h"
#include "emu/host/draft_file.h"
#include "emu/time/fields.h"

// The one format of snapshots and recordings: a version, and then records that each have a kind, named
// fields, compressed data and a checksum. docs/reference/file-format.md describes it. Failures are
// InputErrors.
namespace glassbox::emu {

inline constexpr u32 kArchiveVersion = 2;
// Large things are cut into parts of this size, which is that of a huge page of the host.
inline constexpr u64 kArchivePartBytes = 2 << 20;

class ArchiveWriter {
public:
    ArchiveWriter(std::string_view role, const std::string& path);

    const std::string& path() const { return path_; }

    void add(std::string kind, const Visit& fields, std::span<const u8> data = {});
    template <typename Fields>
    requires requires(Fields fields, StateVisitor& v) { fields.visitState(v); }
    void add(std::string kind, Fields fields, std::span<const u8> data = {}) {
        add(std::move(kind), Visit{[&](StateVisitor& v) { fields.visitState(v); }}, data);
    }
    // Adds a record for each part, with the fields and its "offset". With `skipsZeros`, blank parts get none.
    void addParts(const std::string& kind, const Visit& fields, std::span<const u8> data, bool skipsZeros);
    // Hands what has been added to the host.
    void flush();
    // Puts the file in place of any older one, once it is safe on the host's disk if `syncs`. With an
    // `olderPath`, that one is kept there.
    void publish(bool syncs, const std::string& olderPath = "");
    // From now on a write that fails is not thrown. `notify` hears of the first, and the file ends there.
    void endAtFailure(Notify notify) { notifyOfEnd_ = std::move(notify); }
    bool hasEnded() const { return hasEnded_; }

private:
    std::string path_;
    DraftFile draft_;
    std::vector<u8> unwritten_;
    Notify notifyOfEnd_;
    bool hasEnded_ = false;
};

class ArchiveReader {
public:
    struct Record {
        std::string kind;
        std::vector<u8> fields;
        u64 position = 0;  // In the file.
        u64 storedBytes = 0;
        u64 dataBytes = 0;  // Unpacked.
    };

    // Checks every record.
    ArchiveReader(std::string_view role, const std::string& path);

    const std::string& path() const { return path_; }
    u32 version() const { return version_; }
    // The whole ones. A file that ends within a record has no more.
    const std::vector<Record>& records() const { return records_; }
    std::vector<const Record*> all(std::string_view kind) const;
    const Record* find(std::string_view kind) const;
    const Record& require(std::string_view kind) const;

    void readFields(const Record& record, const Visit& visit) const;
    template <typename Fields>
    Fields fieldsOf(const Record& record) const {
        Fields fields;
        readFields(record, [&](StateVisitor& v) { fields.visitState(v); });
        return fields;
    }
    // `into` has the size of the data.
    void unpack(const Record& record, std::span<u8> into) const;
    std::vector<u8> data(const Record& record) const;
    // For data that is fields too.
    void decode(const Record& record, const Visit& visit, IfAbsent ifAbsent = IfAbsent::Refuse) const;
    [[noreturn]] void fail(std::string_view cause) const { file_.fail(cause); }

private:
    u32 readVersion() const;
    void findRecords();
    std::vector<u8> readChecked(const Record& record) const;
    void blameFile(const std::function<void()>& action) const;

    std::string path_;
    File file_;
    u32 version_;
    std::vector<Record> records_;
};

// Whether the file begins like one.
bool isArchive(const File& file);

}  // namespace glassbox::emu
