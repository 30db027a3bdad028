#include "devices/scsi/virtio_adapter.h"

#include <algorithm>

#include "devices/storage/block_store.h"

namespace glassbox::devices::scsi {

namespace {

enum QueueIndex : u8 { kControlQueue, kEventQueue, kFirstRequestQueue };
constexpr u64 kSenseSizeField = 20, kPacketSizeField = 24;
constexpr u64 kAddressBytes = 8, kRequestBytes = 19, kResponseBytes = 12;  // Before the packet and the sense.
constexpr u64 kBytesPerAccess = 16 << 20;  // Past this, the rest of the queues wait for the next.
constexpr u8 kCheckCondition = 2;

}  // namespace

VirtioAdapter::VirtioAdapter(emu::Bus& bus, emu::Clock& clock, u32 requestQueues)
    : Function(bus, Id::Scsi, kFirstRequestQueue + requestQueues),
      clock_(clock),
      requestQueues_(requestQueues),
      access_(clock, [this] { finishAccess(); }) {}

// 5.6.4. A request's header and its response each take a descriptor.
Bytes VirtioAdapter::configuration() const {
    constexpr u32 kMostSectors = 0xffff, kCommandsPerLun = 128, kEventBytes = 16;
    Bytes fields;
    fields.le(4, requestQueues_)
        .le(4, virtio::Queue::kMostEntries - 2)
        .le(4, kMostSectors)
        .le(4, kCommandsPerLun);
    return fields.le(4, kEventBytes)
        .le(4, senseBytes_)
        .le(4, packetBytes_)
        .le(2, 0)
        .le(2, kMostTarget)
        .le(4, kMostLun);
}

// Neither size can pass 255, so the upper bytes stay zero.
void VirtioAdapter::configure(u64 offset, u8 value) {
    if (offset == kSenseSizeField) {
        senseBytes_ = value;
    } else if (offset == kPacketSizeField) {
        packetBytes_ = value;
    } else if (offset < kSenseSizeField || offset >= kPacketSizeField + 4 || value != 0) {
        Function::configure(offset, value);
    }
}

void VirtioAdapter::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("access", access_)("senseBytes", senseBytes_)("packetBytes", packetBytes_);
    v.require(senseBytes_ <= UINT8_MAX && packetBytes_ <= UINT8_MAX);
}

void VirtioAdapter::restart() {
    Function::restart();
    access_.cancel();
    senseBytes_ = 96;
    packetBytes_ = 32;
}

void VirtioAdapter::onNotify(unsigned index) {
    if (index != kEventQueue) {
        access_.fireAt(std::min(access_.deadline(), clock_.now() + kAccessTime));
    }
}

bool VirtioAdapter::isReadyFor(unsigned /*index*/) const { return bytesMoved_ < kBytesPerAccess; }

// Task management waits for the commands, so it never finds one to abort.
void VirtioAdapter::finishAccess() {
    bool isMoreWaiting = false;
    for (unsigned index = kFirstRequestQueue; index < queues().size(); ++index) {
        bytesMoved_ = 0;
        isMoreWaiting |= drain(index);
    }
    bytesMoved_ = 0;
    if (isMoreWaiting || drain(kControlQueue)) {
        onNotify(kControlQueue);
    }
}

u32 VirtioAdapter::serve(unsigned index, const virtio::Chain& chain) {
    return index == kControlQueue ? serveControl(chain) : serveCommand(chain);
}

// 5.6.6.1: a 1, the target, and the LUN in either form of the first level.
Unit* VirtioAdapter::unitAt(std::span<const u8> address, Unit::Place& place) const {
    return address[0] == 1 ? find(address[1], bigEndian(address, 2, 2) & kMostLun, place) : nullptr;
}

// 5.6.6.2
u32 VirtioAdapter::serveControl(const virtio::Chain& chain) {
    constexpr u32 kTaskManagement = 0, kQuery = 1, kSubscribe = 2;
    std::array<u8, 8 + kAddressBytes> request{};
    chain.readable.read(0, request);
    const u32 type = littleEndian(request, 0, 4);
    Bytes reply;
    if (type == kTaskManagement) {
        reply.le(1, static_cast<u8>(manageTasks(littleEndian(request, 4, 4), std::span{request}.subspan(8))));
    } else if (type == kQuery || type == kSubscribe) {
        reply.zeros(4).le(1, static_cast<u8>(Response::Ok));  // It offers no kind of event.
    } else {
        throw virtio::DriverError(fmt::format("there is no control request of type {}", type));
    }
    chain.writable.write(0, reply);
    return reply.size();
}

VirtioAdapter::Response VirtioAdapter::manageTasks(u32 function, std::span<const u8> address) {
    constexpr u32 kClearAca = 2, kResetNexus = 4, kResetUnit = 5, kLastFunction = 7;
    Unit::Place place;
    Unit* unit = unitAt(address, place);
    if (unit == nullptr) {
        return Response::BadTarget;
    }
    if (function == kResetNexus) {
        std::ranges::for_each(unitsOf(address[1]), &Unit::resetByInitiator);
    } else if (!place.isAddressed) {
        return Response::IncorrectLun;
    } else if (function == kResetUnit) {
        unit->resetByInitiator();
    }
    return function == kClearAca || function > kLastFunction ? Response::Rejected : Response::Ok;
}

// 5.6.6.1
u32 VirtioAdapter::serveCommand(const virtio::Chain& chain) {
    constexpr u64 kLongestPacket = 16;
    const u64 requestBytes = kRequestBytes + packetBytes_, responseBytes = kResponseBytes + senseBytes_;
    Bytes request(requestBytes);
    chain.readable.read(0, request);
    request.zeros(kLongestPacket);
    if (chain.writable.size() < responseBytes) {
        throw virtio::DriverError("a command has no room for its response");
    }
    const u64 given = chain.readable.size() - requestBytes, room = chain.writable.size() - responseBytes;

    Response response = Response::Ok;
    Bytes sense;
    u64 moved = 0;
    Unit::Place place;
    if (Unit* unit = unitAt(request, place); unit == nullptr) {
        response = Response::BadTarget;
    } else if (given != 0 && room != 0) {
        response = Response::Failure;
    } else {
        unit->start(std::span{request}.subspan(kRequestBytes, kLongestPacket), place);
        const bool reads = unit->direction() == Unit::Direction::ToInitiator;
        if (unit->bytesLeft() > (reads ? room : given)) {
            response = Response::Overrun;
        } else {
            moved = reads ? moveData(*unit, chain.writable, responseBytes)
                          : moveData(*unit, chain.readable, requestBytes);
            sense = unit->sense() != Sense::None ? senseData(unit->sense()) : Bytes{};
            unit->forgetSense();
        }
    }
    Bytes reply;
    reply.le(4, std::min<u64>(sense.size(), senseBytes_)).le(4, given + room - moved).zeros(2);
    reply.le(1, sense.empty() ? 0 : kCheckCondition)
        .le(1, static_cast<u8>(response))
        .add(sense)
        .resize(responseBytes);
    chain.writable.write(0, reply);
    return responseBytes + (room != 0 ? moved : 0);
}

u64 VirtioAdapter::moveData(Unit& unit, const virtio::Buffers& buffers, u64 start) {
    scratch_.resize(BlockStore::kPartBytes);
    u64 done = 0;
    while (unit.bytesLeft() != 0) {
        const std::span part = std::span{scratch_}.first(std::min(unit.bytesLeft(), BlockStore::kPartBytes));
        if (unit.direction() == Unit::Direction::ToInitiator) {
            unit.takeData(part);
            buffers.write(start + done, part);
        } else {
            buffers.read(start + done, part);
            unit.giveData(part);
        }
        done += unit.sense() == Sense::None ? part.size() : 0;
    }
    bytesMoved_ += done;
    return done;
}

}  // namespace glassbox::devices::scsi
