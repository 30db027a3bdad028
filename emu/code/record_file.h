#pragma once

#include <atomic>
#include <filesystem>

#include "ir/flat.h"

namespace glassbox::emu {

// Records by key, in a file that any number of processes read and add to. It is a cache: whatever goes wrong
// with it, it says nothing and finds nothing. It finds only what the file held when it was opened.
//
// The file is a row of chunks, each added by one write. A chunk starts with an index of its records, and both
// have checksums. A file that is damaged or full is deleted, and the next process begins another.
//
// One thread may add while another finds.
class RecordFile {
public:
    // Of one file, and of all the others in its folder together.
    static constexpr u64 kMostBytes = 512 << 20;

    // Only processes that give the same `kind` share a file. The folder is made if need be. It is used only
    // if it is the user's own, and nobody else can write to it.
    RecordFile(const std::filesystem::path& folder, std::string_view kind);
    RecordFile(const RecordFile&) = delete;
    RecordFile& operator=(const RecordFile&) = delete;
    ~RecordFile();

    bool isOpen() const { return descriptor_ >= 0 && !hasFailed_; }
    // Offers the latest few records with that key, newest first, until accept() returns true.
    bool find(u64 key, auto accept) {
        unsigned offers = 0;
        for (u32 next = buckets_[key % buckets_.size()]; next != 0 && offers < kMostOffers;
             next = places_[next].next) {
            if (places_[next].key == key) {
                ++offers;
                if (read(places_[next]) && accept(std::span<const u64>{record_}.subspan(1))) {
                    return true;
                }
            }
        }
        return false;
    }
    void add(u64 key, std::span<const u64> record);

private:
    static constexpr unsigned kMostOffers = 4;

    // Offsets and sizes are in words. In a chunk's index, offsets count from the end of that index.
    struct Place {
        u64 key;
        u32 offset, size;
        u32 next;  // In its bucket.
        u32 unused = 0;
    };
    struct ChunkHeader {
        u64 checksum;  // Of the rest of the header, and of the index.
        u32 places, recordWords;
    };

    void open(const std::filesystem::path& folder);
    bool readIndex();
    bool readAt(u64 offset, std::span<u64> into) const;
    u64 checksumOf(std::span<const u64> words) const;
    bool read(const Place& place);
    void flush();
    void discard();

    const u64 kind_;
    std::filesystem::path path_;
    int descriptor_ = -1;
    std::atomic<bool> hasFailed_ = false;

    std::vector<Place> places_{1};  // No bucket holds the first.
    std::vector<u32> buckets_{0};
    flat::Words record_;  // Its checksum comes first.

    std::vector<Place> newPlaces_;
    flat::Words newRecords_;
    bool hasMadeRoom_ = false;
};

}  // namespace glassbox::emu
