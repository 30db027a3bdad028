#include "emu/host/descriptor_store.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <fstream>
#include <future>
#include <thread>

#include "emu/base/without_signals.h"

namespace glassbox::emu {

namespace {

constexpr u64 kMostFiles = 1 << 20;
// The process's own table lends this share of itself, within these bounds.
constexpr u64 kShareAtHand = 32, kLeastAtHand = 2, kMostAtHand = 128;
// Of a keeper's table: the standard streams, the socket, and what the C library may open.
constexpr u64 kSpareDescriptors = 8;

u64 tableSize() {
    rlimit limit{};
    checked(getrlimit(RLIMIT_NOFILE, &limit));
    return limit.rlim_cur;
}

// The host's other programs are left at least half of what its kernel allows.
u64 mostFiles() {
    u64 ofKernel = 0;
    std::ifstream{"/proc/sys/fs/file-max"} >> ofKernel;
    return ofKernel == 0 ? kMostFiles : std::min(kMostFiles, ofKernel / 2);
}

// A message with room for one descriptor: see cmsg(3).
struct Envelope {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void sendDescriptor(int socket, int number) {
    Envelope envelope;
    cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    header->cmsg_len = CMSG_LEN(sizeof number);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    checked(sendmsg(socket, &envelope.message, 0));
}

int receiveDescriptor(int socket) {
    Envelope envelope;
    checked(recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC));
    const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    if (header == nullptr) {
        throwErrno(EMFILE);
    }
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    return number;
}

}  // namespace

// A thread with a table of its own. Its files are closed when it ends.
class DescriptorStore::Keeper {
public:
    explicit Keeper(int socket) : socket_(socket), thread_([this](const auto& stop) { serve(stop); }) {
        run([this] { return leaveSharedTable(); });
    }

    u64 count() const { return count_; }
    // Takes the descriptor that waits in the socket.
    int receive() {
        const int number = run([this] { return receiveDescriptor(socket_); });
        ++count_;
        return number;
    }
    void sendCopy(int number) {
        run([&] {
            sendDescriptor(socket_, number);
            return 0;
        });
    }
    void close(int number) {
        run([&] { return ::close(number); });
        --count_;
    }

private:
    // The standard streams stay, so that no message of the C library can land in a file of the guest.
    int leaveSharedTable() const {
        constexpr int kFirstFree = STDERR_FILENO + 1;
        checked(close_range(std::max(socket_ + 1, kFirstFree), ~0U, CLOSE_RANGE_UNSHARE));
        return socket_ > kFirstFree ? checked(close_range(kFirstFree, socket_ - 1, 0)) : 0;
    }

    // Has the thread do the work, and waits for it.
    int run(const std::function<int()>& work) {
        std::packaged_task<int()> task{work};
        std::future<int> result = task.get_future();
        {
            const std::scoped_lock lock{mutex_};
            task_ = std::move(task);
        }
        wake_.notify_one();
        return result.get();
    }
    void serve(const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        while (wake_.wait(lock, stop, [this] { return task_.valid(); })) {
            std::exchange(task_, {})();
        }
    }

    const int socket_;
    u64 count_ = 0;
    std::mutex mutex_;
    std::condition_variable_any wake_;
    std::packaged_task<int()> task_;
    std::jthread thread_;
};

DescriptorStore::DescriptorStore() : mostFiles_(mostFiles()) {}
DescriptorStore::~DescriptorStore() = default;

DescriptorStore::Keeper& DescriptorStore::keeperWithRoom() {
    const u64 size = tableSize();
    for (const auto& keeper : keepers_) {
        if (keeper->count() + kSpareDescriptors < size) {
            return *keeper;
        }
    }
    if (!ourEnd_) {
        std::array<int, 2> ends{};
        checked(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()));
        ourEnd_.emplace(ends[0]);
        keepersEnd_.emplace(ends[1]);
    }
    const WithoutSignals withoutSignals;  // A handler's descriptors would mean other files there.
    return *keepers_.emplace_back(std::make_unique<Keeper>(keepersEnd_->number()));
}

void DescriptorStore::handOver(const AtHand& oldest) {
    Place& place = places_.at(oldest.key);
    if (place.keeper == nullptr) {
        Keeper& keeper = keeperWithRoom();
        sendDescriptor(ourEnd_->number(), oldest.file.number());
        place.numberWithKeeper = keeper.receive();
        place.keeper = &keeper;
    }
    atHand_.erase(*std::exchange(place.atHand, std::nullopt));
}

// Where the host gives no more threads, files stay at hand.
void DescriptorStore::makeRoomAtHand() {
    const u64 most = std::clamp(tableSize() / kShareAtHand, kLeastAtHand, kMostAtHand);
    try {
        while (atHand_.size() >= most) {
            handOver(atHand_.back());
        }
    } catch (const std::system_error&) {
        // Those that have a keeper can still go, so that every open file stays within reach.
        atHand_.remove_if([this](const AtHand& entry) {
            Place& place = places_.at(entry.key);
            if (place.keeper != nullptr) {
                place.atHand.reset();
            }
            return !place.atHand;
        });
    }
}

void DescriptorStore::makeRoom() {
    makeRoomAtHand();
    if (places_.size() >= mostFiles_ || atHand_.size() >= tableSize() / 2) {
        throwErrno(EMFILE);
    }
}

const Descriptor& DescriptorStore::add(u32 key, Descriptor file) {
    atHand_.push_front({key, std::move(file)});
    places_[key].atHand = atHand_.begin();
    return atHand_.front().file;
}

const Descriptor& DescriptorStore::get(u32 key) {
    const Place& place = places_.at(key);
    if (place.atHand) {
        atHand_.splice(atHand_.begin(), atHand_, *place.atHand);
        return atHand_.front().file;
    }
    makeRoomAtHand();
    place.keeper->sendCopy(place.numberWithKeeper);
    return add(key, Descriptor{receiveDescriptor(ourEnd_->number())});
}

void DescriptorStore::erase(u32 key) {
    const auto entry = places_.extract(key);
    if (entry.empty()) {
        return;
    }
    const Place& place = entry.mapped();
    if (place.atHand) {
        atHand_.erase(*place.atHand);
    }
    if (place.keeper != nullptr) {
        place.keeper->close(place.numberWithKeeper);
    }
}

}  // namespace glassbox::emu
