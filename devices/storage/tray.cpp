#include "devices/storage/tray.h"

#include <algorithm>

#include "devices/bytes.h"
#include "emu/io/front_panel.h"

namespace glassbox::devices {

namespace {

// A ticket, a size, and whether it is read-only.
constexpr std::size_t kChangeBytes = 8 + 8 + 1;

emu::Channel freeChannel(const emu::InputQueue& inputs) {
    const std::vector<emu::Channel> served = inputs.servedChannels();
    u8 number = 0;
    while (number != UINT8_MAX && std::ranges::count(served, emu::channel::kTray[number]) != 0) {
        ++number;
    }
    return emu::channel::kTray[number];
}

}  // namespace

Tray::Tray(emu::InputQueue& inputs, Label label, std::shared_ptr<emu::Disk> first)
    : inputs_(inputs), label_(std::move(label)), channel_(freeChannel(inputs)), first_(std::move(first)) {
    inputs.onArrival(channel_, [this] { takeChanges(); });
}

void Tray::takeChanges() {
    while (inputs_.waiting(channel_) >= kChangeBytes) {
        const std::vector<u8> change = inputs_.take(channel_, kChangeBytes);
        ticket_ = littleEndian(change, 0, 8);
        bytes_ = holdsFirst() ? 0 : littleEndian(change, 8, 8);
        isReadOnly_ = change.back() != 0;
        changed_(true);
    }
}

std::vector<u8> Tray::offer(std::shared_ptr<emu::Disk> medium, const std::string& path) {
    const u64 ticket = std::max(ticket_, offered_.empty() ? 0 : offered_.rbegin()->first) + 1;
    const Bytes change = Bytes{}
                             .le(8, ticket)
                             .le(8, medium ? medium->size() : 0)
                             .le(1, !medium || medium->isReadOnly() ? 1 : 0);
    offered_[ticket] = {std::move(medium), path};
    return {change.begin(), change.end()};
}

std::vector<u8> Tray::offerAgain(const std::function<bool(const std::string&)>& isWanted) {
    for (auto each = offered_.rbegin(); each != offered_.rend(); ++each) {
        if (each->second.disk && isWanted(each->second.path)) {
            return offer(each->second.disk, each->second.path);
        }
    }
    return std::vector<u8>(first_ && isWanted(label_.path) ? kChangeBytes : 0);
}

emu::Disk* Tray::later() const {
    const auto found = offered_.find(ticket_);
    return found == offered_.end() ? nullptr : found->second.disk.get();
}

std::string Tray::path() const {
    if (holdsFirst()) {
        return label_.path;
    }
    return later() != nullptr ? offered_.at(ticket_).path : "";
}

bool Tray::askOfLater(const std::function<bool(emu::Disk&)>& action) {
    return !inputs_.ask([&] { return std::vector<u8>(later() != nullptr && action(*later()) ? 1 : 0); })
                .empty();
}

bool Tray::read(u64 offset, std::span<u8> into) {
    if (isEmpty() || holdsFirst()) {
        return !isEmpty() && first_->read(offset, into);
    }
    const std::vector<u8> reply = inputs_.ask([&] {
        std::vector<u8> bytes(into.size());
        return later() != nullptr && later()->read(offset, bytes) ? bytes : std::vector<u8>{};
    });
    if (reply.size() != into.size()) {
        return false;
    }
    std::ranges::copy(reply, into.begin());
    return true;
}

// A later medium is flushed at once, since nobody does that for it at exit.
bool Tray::write(u64 offset, std::span<const u8> bytes) {
    if (isEmpty() || holdsFirst()) {
        return !isEmpty() && first_->write(offset, bytes);
    }
    return askOfLater([&](emu::Disk& disk) { return disk.write(offset, bytes) && disk.flush(); });
}

bool Tray::flush() { return isEmpty() || !holdsFirst() || first_->flush(); }

std::vector<emu::Table> Tray::decoded() const {
    emu::Table table{label_.drive};
    table.rows.push_back({"medium", isEmpty() ? "none" : path()});
    return {table};
}

void Tray::visitState(emu::StateVisitor& v) {
    v("ticket", ticket_)("bytes", bytes_)("isReadOnly", isReadOnly_);
    if (v.isLoading()) {
        changed_(false);
    }
}

}  // namespace glassbox::devices
