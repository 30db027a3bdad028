#include "emu/code/record_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include <map>

namespace glassbox::emu {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t kWordsInAChunk = 32 << 10;
// The user's own files need the disk more.
constexpr u64 kLeastFreeBytes = u64{1} << 30;
constexpr std::string_view kExtension = ".code";

bool isPrivate(const struct stat& status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Under sudo it leaves the other user's home alone.
bool makeFolder(const fs::path& folder) {
    struct stat status {};
    if (stat(folder.c_str(), &status) != 0) {
        const fs::path parent = folder.parent_path();
        if (parent == folder || !makeFolder(parent)) {
            return false;
        }
        mkdir(folder.c_str(), S_IRWXU);
    }
    return stat(folder.c_str(), &status) == 0 &&
           (status.st_uid == geteuid() || (status.st_mode & S_ISVTX) != 0);
}

// Deletes the files that were used longest ago.
void makeRoomBeside(const fs::path& own) {
    std::error_code ignored;
    std::multimap<fs::file_time_type, fs::path, std::greater<>> others;
    for (fs::directory_iterator entry{own.parent_path(), ignored}; entry != fs::directory_iterator{};
         entry.increment(ignored)) {
        if (entry->path().extension() == kExtension && entry->path() != own) {
            others.emplace(entry->last_write_time(ignored), entry->path());
        }
    }
    u64 bytes = 0;
    for (const auto& [time, path] : others) {
        bytes += std::min<u64>(fs::file_size(path, ignored), RecordFile::kMostBytes + 1);
        if (bytes > RecordFile::kMostBytes) {
            fs::remove(path, ignored);
        }
    }
}

}  // namespace

RecordFile::RecordFile(const fs::path& folder, std::string_view kind)
    : kind_(XXH3_64bits(kind.data(), kind.size())),
      path_(folder / fmt::format("{:016x}{}", kind_, kExtension)) {
    open(folder);
    if (descriptor_ >= 0 && !readIndex()) {
        unlink(path_.c_str());
        close(std::exchange(descriptor_, -1));
        places_.resize(1);
        open(folder);
    }
    buckets_.resize(2 * places_.size());
    for (u32 index = 1; index < places_.size(); ++index) {
        places_[index].next = std::exchange(buckets_[places_[index].key % buckets_.size()], index);
    }
}

RecordFile::~RecordFile() {
    flush();
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

void RecordFile::open(const fs::path& folder) {
    struct stat status {};
    if (!makeFolder(folder) || stat(folder.c_str(), &status) != 0 || !isPrivate(status)) {
        return;
    }
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                         S_IRUSR | S_IWUSR);
    if (descriptor_ < 0) {
        return;
    }
    if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && isPrivate(status)) {
        futimens(descriptor_, nullptr);
    } else {
        close(std::exchange(descriptor_, -1));
    }
}

bool RecordFile::readAt(u64 offset, std::span<u64> into) const {
    return pread(descriptor_, into.data(), into.size_bytes(), static_cast<off_t>(offset * sizeof(u64))) ==
           static_cast<ssize_t>(into.size_bytes());
}

u64 RecordFile::checksumOf(std::span<const u64> words) const {
    return XXH3_64bits(words.data(), words.size_bytes()) ^ kind_;
}

// The last chunk may be short, since another process can be writing it.
bool RecordFile::readIndex() {
    constexpr u64 kHeaderWords = sizeof(ChunkHeader) / sizeof(u64), kPlaceWords = sizeof(Place) / sizeof(u64);
    const auto bytes = static_cast<u64>(lseek(descriptor_, 0, SEEK_END));
    if (bytes >= kMostBytes - 2 * kWordsInAChunk * sizeof(u64)) {
        return false;
    }
    flat::Words index;
    std::array<u64, kHeaderWords> words{};
    for (u64 offset = 0; readAt(offset, words);) {
        const auto header = std::bit_cast<ChunkHeader>(words);
        if (header.places > kWordsInAChunk) {
            return false;
        }
        index.resize(kHeaderWords + header.places * kPlaceWords);
        if (!readAt(offset, index)) {
            break;
        }
        if (checksumOf(std::span{index}.subspan(1)) != header.checksum) {
            return false;
        }
        const u64 records = offset + index.size();
        offset = records + header.recordWords;
        if (offset * sizeof(u64) > bytes) {
            break;
        }
        for (Place place : std::span{reinterpret_cast<const Place*>(&index[kHeaderWords]), header.places}) {
            place.offset += records;
            places_.push_back(place);
        }
    }
    return true;
}

void RecordFile::discard() {
    if (!hasFailed_.exchange(true)) {
        unlink(path_.c_str());
    }
}

bool RecordFile::read(const Place& place) {
    record_.resize(place.size);
    if (isOpen() &&
        (!readAt(place.offset, record_) || checksumOf(std::span{record_}.subspan(1)) != record_[0])) {
        discard();
    }
    return isOpen();
}

void RecordFile::add(u64 key, std::span<const u64> record) {
    newPlaces_.push_back({key, static_cast<u32>(newRecords_.size()), static_cast<u32>(1 + record.size())});
    newRecords_.push_back(checksumOf(record));
    newRecords_.insert(newRecords_.end(), record.begin(), record.end());
    if (newRecords_.size() >= kWordsInAChunk) {
        flush();
    }
}

void RecordFile::flush() {
    if (isOpen() && !newPlaces_.empty()) {
        if (!std::exchange(hasMadeRoom_, true)) {
            makeRoomBeside(path_);
        }
        flat::Words index(flat::wordsFor(sizeof(ChunkHeader) + newPlaces_.size() * sizeof(Place)));
        const ChunkHeader header{0, static_cast<u32>(newPlaces_.size()),
                                 static_cast<u32>(newRecords_.size())};
        std::memcpy(index.data(), &header, sizeof header);
        std::memcpy(&index[flat::wordsFor(sizeof header)], newPlaces_.data(),
                    newPlaces_.size() * sizeof(Place));
        index[0] = checksumOf(std::span{index}.subspan(1));

        const std::array parts{iovec{index.data(), index.size() * sizeof(u64)},
                               iovec{newRecords_.data(), newRecords_.size() * sizeof(u64)}};
        const u64 bytes = parts[0].iov_len + parts[1].iov_len;
        struct statvfs disk {};
        const bool hasRoom = lseek(descriptor_, 0, SEEK_END) + bytes <= kMostBytes &&
                             fstatvfs(descriptor_, &disk) == 0 &&
                             disk.f_bavail * disk.f_frsize >= kLeastFreeBytes;
        if (hasRoom && writev(descriptor_, parts.data(), parts.size()) != static_cast<ssize_t>(bytes)) {
            discard();
        }
    }
    newPlaces_.clear();
    newRecords_.clear();
}

}  // namespace glassbox::emu
