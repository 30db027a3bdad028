// A guest writes to a qcow2 image, discards and flushes at random. Before each sync of the host's file, and
// after each flush, the test makes files that a power cut could leave. --rng-seed picks other runs.

#include <fmt/core.h>

#include <cstring>

#include "emu/host/qcow2/image.h"
#include "tests/emu/images.h"

namespace glassbox::test {
namespace {

constexpr u64 kSectorBytes = 512, kDiskBytes = 1 << 20;

struct Write {
    u64 offset;
    std::vector<u8> bytes;
};

void apply(std::vector<u8>& file, u64 offset, std::span<const u8> bytes) {
    file.resize(std::max<u64>(file.size(), offset + bytes.size()));
    std::memcpy(&file[offset], bytes.data(), bytes.size());
}

// Knows what is on the host's disk for certain, and what may be.
class HostFile final : public emu::RawDisk {
public:
    explicit HostFile(const std::string& path)
        : RawDisk("disk", {path}), synced_(file().contents()), lengths_{synced_.size()} {}

    bool write(u64 offset, std::span<const u8> bytes) override {
        unsynced_.push_back({offset, {bytes.begin(), bytes.end()}});
        lengths_.push_back(std::max(lengths_.back(), offset + bytes.size()));
        return RawDisk::write(offset, bytes);
    }
    bool punchHole(u64 offset, u64 bytes) override {
        unsynced_.push_back({offset, std::vector<u8>(bytes)});
        return RawDisk::punchHole(offset, bytes);
    }
    bool endWithZeros(u64 offset, u64 bytes) override {
        lengths_.insert(lengths_.end(), {offset, offset + bytes});
        return RawDisk::endWithZeros(offset, bytes);
    }
    bool flush() override {
        beforeSync();
        if (heedsSyncs) {
            sync();
        }
        duringSync();
        return true;
    }
    void sync() {
        synced_ = file().contents();
        unsynced_.clear();
        lengths_ = {synced_.size()};
    }
    bool isHeaderUnsynced() const {
        return std::ranges::any_of(unsynced_, [](const Write& each) { return each.offset < kSectorBytes; });
    }

    // A fault of order may show only if few writes are kept, or if few are lost.
    std::vector<u8> afterPowerCut(std::mt19937_64& random) const {
        constexpr std::array kShares{0.15, 0.5, 0.85};
        std::bernoulli_distribution isKept{kShares[random() % kShares.size()]};
        const bool tears = random() % 2 == 0;
        std::vector<u8> file = synced_;
        for (const auto& [offset, bytes] : unsynced_) {
            for (u64 done = 0, count = 0; done < bytes.size(); done += count) {
                count = std::min(bytes.size() - done,
                                 tears ? kSectorBytes - (offset + done) % kSectorBytes : bytes.size());
                if (isKept(random)) {
                    apply(file, offset + done, std::span{bytes}.subspan(done, count));
                }
            }
        }
        file.resize(std::array{lengths_.front(), lengths_.back(),
                               lengths_[random() % lengths_.size()]}[random() % 3]);
        return file;
    }

    std::function<void()> beforeSync = [] {}, duringSync = [] {};
    bool heedsSyncs = true;

private:
    std::vector<u8> synced_;
    std::vector<Write> unsynced_;
    std::vector<u64> lengths_;  // Each that the file has had since.
};

class Simulation : public ImageFolder {
public:
    // Returns the first harm that a power cut does, or nothing. Without `hasBarriers`, the only sync that
    // counts is the one that ends a flush of the guest.
    std::string simulate(const std::string& recipe, bool hasBarriers) {
        constexpr unsigned kSteps = 40;
        run("seq 110000 > base && cp base flat && truncate -s 1M flat && " + recipe +
            " && qemu-img convert -O raw disk flushed");
        flushed_ = load("flushed");
        auto file = std::make_unique<HostFile>(root / "disk");
        file_ = file.get();
        const emu::qcow2::Header header = emu::qcow2::readHeader(*file);
        image_.emplace(std::move(file), header, header.backingName.empty() ? nullptr : open("base", true),
                       std::chrono::hours{1});
        file_->heedsSyncs = hasBarriers;
        file_->beforeSync = [this] { cutPower(); };
        for (unsigned step = 0; step < kSteps && harm_.empty(); ++step) {
            switch (random() % 10) {
                case 0: flush(); break;
                case 1: tidyWhileWriting(); break;
                case 2: rest(); break;
                case 3: discard(); break;
                default: write();
            }
        }
        image_.reset();
        return harm_;
    }

private:
    void write() {
        const u64 sectors = 1 + random() % (random() % 3 == 0 ? 200 : 10);
        Write next{random() % (kDiskBytes / kSectorBytes - sectors + 1) * kSectorBytes,
                   std::vector<u8>(sectors * kSectorBytes, 1 + random() % 255)};
        for (u64 at = 0; at < next.bytes.size(); at += kSectorBytes) {  // No two sectors are alike.
            const u64 stamp = random();
            std::memcpy(&next.bytes[at], &stamp, sizeof stamp);
        }
        unflushed_.push_back(next);
        REQUIRE(image_->write(next.offset, next.bytes));
    }
    void discard() {
        const u64 sectors = 1 + random() % 400, first = random() % (kDiskBytes / kSectorBytes - sectors + 1);
        unflushed_.push_back({first * kSectorBytes, std::vector<u8>(sectors * kSectorBytes)});
        REQUIRE(image_->zero(first * kSectorBytes, sectors * kSectorBytes, emu::Disk::Room::Release));
    }
    void flush() {
        REQUIRE(image_->flush());
        if (!file_->heedsSyncs) {
            file_->sync();
        }
        for (const auto& [offset, bytes] : std::exchange(unflushed_, {})) {
            apply(flushed_, offset, bytes);
        }
        cutPower();
    }
    // As when the image's thread is in a sync and the guest goes on.
    void tidyWhileWriting() {
        file_->duringSync = [this, isFirst = true]() mutable {
            if (std::exchange(isFirst, false)) {
                write();
            }
        };
        image_->tidy();
        file_->duringSync = [] {};
    }
    void rest() {
        while (image_->tidy()) {
        }
    }

    void cutPower() {
        const unsigned cuts = file_->isHeaderUnsynced() ? 30 : 2;  // That is rare.
        for (unsigned cut = 0; cut < cuts && harm_.empty(); ++cut) {
            save("cut", file_->afterPowerCut(random));
            try {
                harm_ = hasAtWorstLeaks("cut") ? harmToDisk() : contents("output");
            } catch (const emu::InputError& error) {
                harm_ = error.what();
            }
        }
    }
    std::string harmToDisk() {
        const auto disk =
            emu::openDiskImage("disk", {.path = root / "cut", .cache = emu::DiskSpec::Cache::Unsafe});
        std::vector<u8> seen(kDiskBytes), again(kDiskBytes);
        REQUIRE(disk->read(0, seen));
        for (u64 offset = 0; offset < kDiskBytes; offset += kSectorBytes) {
            if (!mayHold(offset, &seen[offset])) {
                return fmt::format("the sector at {:#x} is neither as flushed nor as written", offset);
            }
        }
        // What the cut has left at the end of the file must not show in a new cluster.
        const u64 offset = random() % kDiskBytes;
        ++seen[offset];
        const bool works = disk->write(offset, {&seen[offset], 1}) && disk->read(0, again) && again == seen;
        return works ? "" : fmt::format("a later write at {:#x} goes wrong", offset);
    }
    bool mayHold(u64 offset, const u8* sector) const {
        return std::memcmp(sector, &flushed_[offset], kSectorBytes) == 0 ||
               std::ranges::any_of(unflushed_, [&](const Write& each) {
                   return offset - each.offset < each.bytes.size() &&
                          std::memcmp(sector, &each.bytes[offset - each.offset], kSectorBytes) == 0;
               });
    }

    std::vector<u8> flushed_;
    std::vector<Write> unflushed_;
    std::string harm_;
    HostFile* file_ = nullptr;
    std::optional<emu::qcow2::Image> image_;
};

constexpr std::array kRecipes{
    "qemu-img create -f qcow2 disk 1M",
    "qemu-img create -f qcow2 -o cluster_size=1k,refcount_bits=1 disk 1M",
    // Its refcount table reaches 2 MiB, and must grow.
    "qemu-img create -f qcow2 -o cluster_size=512,refcount_bits=64 disk 1M && truncate -s 1900k disk",
    "qemu-img create -f qcow2 -o cluster_size=16k,preallocation=metadata disk 1M && "
    "qemu-io disk -c 'write 0 1M' -c 'write -z 0 768k'",
    "qemu-img create -f qcow2 -o compat=0.10 -F raw -b base disk 1M",
    "qemu-img create -f qcow2 -o cluster_size=2k -F raw -b base disk 1M && qemu-io disk -c 'write -z 128k "
    "256k'",
    "qemu-img convert -c -O qcow2 -o cluster_size=4k flat disk",
    "qemu-img convert -O qcow2 -o cluster_size=32k flat disk && qemu-img snapshot -c old disk",
    "qemu-img convert -c -O qcow2 -o cluster_size=512 flat disk && qemu-io disk -c 'write 256k 256k' "
    "-c 'write -z 256k 64k' && qemu-img snapshot -c old disk",
};

TEST_CASE_METHOD(Simulation, "a power cut loses nothing that was flushed, and leaves at worst leaks") {
    const unsigned index = GENERATE(range(0U, unsigned{kRecipes.size()}));
    CAPTURE(kRecipes[index], Catch::rngSeed());
    random.seed(Catch::rngSeed() * kRecipes.size() + index);
    CHECK_THAT(simulate(kRecipes[index], true), Catch::Equals(""));
}

TEST_CASE_METHOD(Simulation, "the simulated power cuts do harm an image that is written without barriers") {
    const std::string recipe = GENERATE(kRecipes[2], kRecipes[4], kRecipes[6], kRecipes[7]);
    CAPTURE(recipe);
    random.seed(0);
    CHECK(!simulate(recipe, false).empty());
}

}  // namespace
}  // namespace glassbox::test
