#include "devices/virtio/gpu.h"

#include <bit>
#include <cstring>
#include <utility>

#include "devices/vga/render.h"

namespace glassbox::devices::virtio {

namespace {

using enum GpuResult;

constexpr unsigned kControlQueue = 0, kQueueCount = 2;
constexpr u64 kHasEdid = 1 << 1;
constexpr unsigned kHeaderBytes = 24, kMostScanouts = 16, kEdidRoom = 1024;
constexpr u32 kFence = 1 << 0, kMostEntries = 1 << 16;
constexpr u64 kMostBusyPixels = 1 << 24;
constexpr std::chrono::milliseconds kRest{1};

// 5.7.6.7
enum Command : u32 {
    kGetDisplayInfo = 0x100,
    kCreate,
    kUnreference,
    kSetScanout,
    kFlush,
    kTransfer,
    kAttachBacking,
    kDetachBacking,
    kGetEdid = 0x10a,
    kUpdateCursor = 0x300,
    kMoveCursor,
};

// A request that is too short for its type.
struct Truncated {};

// The words that follow the header.
template <unsigned kCount>
std::array<u32, kCount> fieldsOf(const Buffers& request) {
    std::array<u8, kCount * sizeof(u32)> bytes{};
    if (request.size() < kHeaderBytes + bytes.size()) {
        throw Truncated{};
    }
    request.read(kHeaderBytes, bytes);
    return std::bit_cast<std::array<u32, kCount>>(bytes);
}

// A picture's source is this, then the pixels of the cursor if it is shown, and then the rows.
struct Scene {
    u32 width, height, format, cursorFormat;
    i64 cursorLeft, cursorTop;
};

u32 colourOf(const u8* pixel, const GpuFormat& format) {
    return pixel[format.red] << 16 | pixel[format.green] << 8 | pixel[format.blue];
}

// The cursor's colours have been multiplied by their opacity already.
u32 blend(u32 below, u32 above, u32 opacity) {
    u32 colour = 0;
    for (const unsigned shift : {0, 8, 16}) {
        const u64 level = bitField(above, shift, 8) + bitField(below, shift, 8) * (255 - opacity) / 255;
        colour |= std::min<u64>(level, 255) << shift;
    }
    return colour;
}

emu::Frame draw(std::span<const u8> source) {
    Scene scene{};
    std::memcpy(&scene, source.data(), sizeof scene);
    const GpuFormat &format = *GpuFormat::find(scene.format),
                    *cursorFormat = GpuFormat::find(scene.cursorFormat);
    const u8 *cursor = &source[sizeof scene],
             *next = cursor + (cursorFormat != nullptr ? Gpu::kCursorBytes : 0);
    emu::Frame frame{scene.width, scene.height, std::vector<u32>(u64{scene.width} * scene.height)};
    for (u32& pixel : frame.pixels) {
        pixel = colourOf(std::exchange(next, next + GpuResources::kPixelBytes), format);
    }
    for (u32 index = 0; cursorFormat != nullptr && index < Gpu::kCursorSide * Gpu::kCursorSide; ++index) {
        const u64 x = scene.cursorLeft + index % Gpu::kCursorSide,
                  y = scene.cursorTop + index / Gpu::kCursorSide;
        const u8* own = cursor + u64{index} * GpuResources::kPixelBytes;
        if (x < scene.width && y < scene.height) {
            u32& pixel = frame.pixels[y * scene.width + x];
            pixel = blend(pixel, colourOf(own, *cursorFormat), own[cursorFormat->alpha()]);
        }
    }
    return frame;
}

}  // namespace

Gpu::Gpu(emu::Bus& bus, emu::Clock& clock, Setup setup)
    : Function(bus, Id::Gpu, kQueueCount, setup.edid.empty() ? 0 : kHasEdid),
      setup_(std::move(setup)),
      ram_(bus.ram()),
      clock_(clock),
      resources_(ram_, setup_.ramOffset + kCursorBytes, setup_.ramBytes - kCursorBytes),
      restEnd_(clock, [this] { onNotify(kControlQueue); }) {}

// 5.7.4: no events, one scanout, and no capability sets.
Bytes Gpu::configuration() const { return Bytes{}.zeros(8).le(4, 1).zeros(4); }

void Gpu::configure(u64 offset, u8 value) {
    if (offset / 4 != 1) {  // events_clear
        Function::configure(offset, value);
    }
}

void Gpu::restart() {
    Function::restart();
    resources_.clear();
    shownId_ = busyPixels_ = 0;
    shownRect_ = {};
    cursor_ = {};
    hasTakenOver_ = false;
    restEnd_.cancel();
}

void Gpu::onNotify(unsigned index) {
    if (index != kControlQueue) {
        drain(index);
    } else if (!restEnd_.isSet()) {
        busyPixels_ = 0;
        if (drain(index)) {
            restEnd_.fireAt(clock_.now() + kRest);
        }
    }
}

bool Gpu::isReadyFor(unsigned index) const { return index != kControlQueue || busyPixels_ < kMostBusyPixels; }

GpuResult Gpu::charge(GpuResult result, u64 pixels) {
    busyPixels_ += result == Done ? pixels : 0;
    return result;
}

GpuResult Gpu::setScanout(const GpuRect& rect, u32 scanout, u32 id) {
    const GpuResources::Resource* resource = resources_.find(id);
    if (scanout != 0 || (id != 0 && resource == nullptr)) {
        return scanout != 0 ? InvalidScanout : InvalidResource;
    }
    if (id != 0 &&
        (!rect.fitsInto(resource->width, resource->height) || rect.width == 0 || rect.height == 0)) {
        return InvalidParameter;
    }
    shownId_ = id;
    shownRect_ = rect;
    hasTakenOver_ |= id != 0;
    return Done;
}

GpuResult Gpu::attachBacking(const Buffers& request) {
    const auto [id, count] = fieldsOf<2>(request);
    constexpr u64 kFirstEntry = kHeaderBytes + 8, kEntryBytes = 16;
    if (count > kMostEntries || request.size() < kFirstEntry + count * kEntryBytes) {
        return Unspecified;
    }
    Bytes entries(count * kEntryBytes);
    request.read(kFirstEntry, entries);
    return resources_.attach(id, entries, dma());
}

GpuResult Gpu::control(const Buffers& request, u32 type, Bytes& answer) {
    switch (type) {
        case kGetDisplayInfo:
            answer.zeros(8).le(4, setup_.resolution.width).le(4, setup_.resolution.height).le(4, 1).zeros(4);
            answer.resize(kMostScanouts * answer.size());
            return DisplayInfo;
        case kCreate: {
            const auto [id, format, width, height] = fieldsOf<4>(request);
            return charge(resources_.create(id, format, width, height), u64{width} * height);
        }
        case kUnreference: {
            const u32 id = fieldsOf<1>(request)[0];
            shownId_ = id == shownId_ ? 0 : shownId_;
            return resources_.destroy(id);
        }
        case kSetScanout: {
            const auto [x, y, width, height, scanout, id] = fieldsOf<6>(request);
            return setScanout({x, y, width, height}, scanout, id);
        }
        case kFlush: {  // The screen shows the resource itself, so there is nothing to copy.
            const auto [x, y, width, height, id] = fieldsOf<5>(request);
            const GpuResources::Resource* resource = resources_.find(id);
            if (resource == nullptr) {
                return InvalidResource;
            }
            return GpuRect{x, y, width, height}.fitsInto(resource->width, resource->height)
                       ? Done
                       : InvalidParameter;
        }
        case kTransfer: {
            const auto [x, y, width, height, low, high, id] = fieldsOf<7>(request);
            return charge(resources_.transfer(id, {x, y, width, height}, u64{high} << 32 | low, dma()),
                          u64{width} * height);
        }
        case kAttachBacking: return attachBacking(request);
        case kDetachBacking: return resources_.detach(fieldsOf<1>(request)[0]);
        case kGetEdid:
            if (setup_.edid.empty() || fieldsOf<1>(request)[0] != 0) {
                return InvalidParameter;
            }
            answer.le(4, setup_.edid.size()).zeros(4).add(setup_.edid).zeros(kEdidRoom - setup_.edid.size());
            return Edid;
        default: return Unspecified;
    }
}

// 5.7.6.6
GpuResult Gpu::moveCursor(const Buffers& request, u32 type) {
    if (type != kUpdateCursor && type != kMoveCursor) {
        return Unspecified;
    }
    const auto [scanout, x, y, padding, id, hotX, hotY] = fieldsOf<7>(request);
    if (scanout != 0) {
        return InvalidScanout;
    }
    cursor_.x = x;
    cursor_.y = y;
    if (type == kMoveCursor) {
        return Done;
    }
    const GpuResources::Resource* image = resources_.find(id);
    if (image == nullptr || image->width != kCursorSide || image->height != kCursorSide) {
        cursor_.format = 0;
        return id == 0 ? Done : InvalidResource;
    }
    cursor_ = {image->format, x, y, hotX, hotY};
    auto next = ram_.modify(setup_.ramOffset, kCursorBytes).begin();
    for (u32 row = 0; row < kCursorSide; ++row) {
        next = std::ranges::copy(resources_.row(*image, {0, 0, kCursorSide, kCursorSide}, row), next).out;
    }
    return Done;
}

// A driver need leave no room for the response to a command for the cursor.
u32 Gpu::serve(unsigned index, const Chain& chain) {
    std::array<u8, kHeaderBytes> header{};
    chain.readable.read(0, header);
    const u32 type = littleEndian(header, 0, 4);
    Bytes answer;
    GpuResult result = Unspecified;
    try {
        result =
            index == kControlQueue ? control(chain.readable, type, answer) : moveCursor(chain.readable, type);
    } catch (const Truncated&) {
        log().error("command {:#x} is too short", type);
    }
    if (result >= Unspecified) {
        log().error("command {:#x} fails with {:#x}", type, static_cast<u32>(result));
    }
    Bytes response = Bytes{}.le(4, static_cast<u32>(result));
    if ((header[4] & kFence) != 0) {
        response.le(4, kFence).add(std::span{header}.subspan(8, 12));  // The fence and the context
    }
    response.resize(kHeaderBytes);
    response.add(answer).resize(std::min<u64>(kHeaderBytes + answer.size(), chain.writable.size()));
    chain.writable.write(0, response);
    return response.size();
}

emu::Picture Gpu::capture() const {
    const GpuResources::Resource* resource = resources_.find(shownId_);
    if (resource == nullptr || !shownRect_.fitsInto(resource->width, resource->height) ||
        shownRect_.width == 0 || shownRect_.height == 0) {
        return former_ != nullptr && !hasTakenOver_ ? former_->capture() : vga::blankPicture();
    }
    const Scene scene{shownRect_.width,
                      shownRect_.height,
                      resource->format,
                      cursor_.format,
                      i64{static_cast<i32>(cursor_.x)} - cursor_.hotX,
                      i64{static_cast<i32>(cursor_.y)} - cursor_.hotY};
    emu::Picture picture{std::vector<u8>(sizeof scene), draw};
    std::memcpy(picture.source.data(), &scene, sizeof scene);
    picture.source.reserve(sizeof scene + kCursorBytes + resource->stride() * scene.height);
    const auto add = [&](std::span<const u8> bytes) {
        picture.source.insert(picture.source.end(), bytes.begin(), bytes.end());
    };
    if (GpuFormat::find(cursor_.format) != nullptr) {
        add(ram_.view(setup_.ramOffset, kCursorBytes));
    }
    for (u32 row = 0; row < scene.height; ++row) {
        add(resources_.row(*resource, shownRect_, row));
    }
    return picture;
}

std::vector<emu::Table> Gpu::decoded() const {
    emu::Table table{"Resources", {"id", "size", "format", "backing", "scanout"}};
    for (const GpuResources::Resource& each : resources_.all()) {
        table.rows.push_back(
            {std::to_string(each.id), fmt::format("{}x{}", each.width, each.height),
             std::to_string(each.format),
             each.backing.empty()
                 ? "none"
                 : fmt::format("{} bytes in {} pieces", each.backing.back().end, each.backing.size()),
             each.id != shownId_ ? ""
                                 : fmt::format("{}x{} at {},{}", shownRect_.width, shownRect_.height,
                                               shownRect_.x, shownRect_.y)});
    }
    table.note = shownId_ == 0 ? "No resource is shown." : "";
    return {table};
}

void Gpu::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("resources", resources_)("shownId", shownId_)("shownRect", shownRect_)("cursor", cursor_);
    v("hasTakenOver", hasTakenOver_)("restEnd", restEnd_);
}

}  // namespace glassbox::devices::virtio
