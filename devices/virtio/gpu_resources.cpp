#include "devices/virtio/gpu_resources.h"

#include <algorithm>
#include <array>
#include <utility>

namespace glassbox::devices::virtio {

namespace {

using enum GpuResult;

constexpr u64 kMostResources = 4096, kMostPieces = 1 << 17;  // In all
constexpr u32 kLongestSide = 16'384;
constexpr unsigned kEntryBytes = 16;

// 5.7.6.8. Their names list the bytes in the order of memory.
constexpr std::array kFormats{
    GpuFormat{1, 2, 1, 0},  GpuFormat{2, 2, 1, 0},    // B8G8R8A8 and B8G8R8X8
    GpuFormat{3, 1, 2, 3},  GpuFormat{4, 1, 2, 3},    // A8R8G8B8 and X8R8G8B8
    GpuFormat{67, 0, 1, 2}, GpuFormat{134, 0, 1, 2},  // R8G8B8A8 and R8G8B8X8
    GpuFormat{68, 3, 2, 1}, GpuFormat{121, 3, 2, 1},  // X8B8G8R8 and A8B8G8R8
};

void gather(std::span<const GpuResources::Piece> pieces, u64 offset, std::span<u8> into,
            const emu::DmaPort& dma) {
    auto piece = std::ranges::upper_bound(pieces, offset, {}, &GpuResources::Piece::end);
    for (; !into.empty() && piece != pieces.end(); ++piece) {
        const u64 start = piece == pieces.begin() ? 0 : std::prev(piece)->end;
        const std::span part = into.first(std::min<u64>(into.size(), piece->end - offset));
        dma.read(piece->address + offset - start, part);
        offset += part.size();
        into = into.subspan(part.size());
    }
}

}  // namespace

const GpuFormat* GpuFormat::find(u32 code) {
    const auto* found = std::ranges::find(kFormats, code, &GpuFormat::code);
    return found != kFormats.end() ? found : nullptr;
}

const GpuResources::Resource* GpuResources::find(u32 id) const {
    const auto found = std::ranges::find(resources_, id, &Resource::id);
    return found != resources_.end() ? &*found : nullptr;
}

bool GpuResources::isPossible(const Resource& resource) const {
    return GpuFormat::find(resource.format) != nullptr && resource.width - 1 < kLongestSide &&
           resource.height - 1 < kLongestSide;
}

u64 GpuResources::ramOffsetOf(const Resource& resource, const GpuRect& rect, u32 row) const {
    return poolOffset_ + resource.offset + (rect.y + row) * resource.stride() + u64{rect.x} * kPixelBytes;
}

std::span<const u8> GpuResources::row(const Resource& resource, const GpuRect& rect, u32 number) const {
    return ram_.view(ramOffsetOf(resource, rect, number), u64{rect.width} * kPixelBytes);
}

// It takes the first gap that is large enough.
GpuResult GpuResources::create(u32 id, u32 format, u32 width, u32 height) {
    Resource resource{id, format, width, height};
    if (id == 0 || find(id) != nullptr) {
        return InvalidResource;
    }
    if (!isPossible(resource)) {
        return InvalidParameter;
    }
    auto next = resources_.begin();
    for (; next != resources_.end() && next->offset < resource.offset + resource.bytes(); ++next) {
        resource.offset = next->offset + next->bytes();
    }
    if (resources_.size() >= kMostResources || resource.offset + resource.bytes() > poolBytes_) {
        return OutOfMemory;
    }
    std::ranges::fill(ram_.modify(poolOffset_ + resource.offset, resource.bytes()), 0);
    resources_.insert(next, resource);
    return Done;
}

GpuResult GpuResources::destroy(u32 id) {
    return std::erase_if(resources_, [id](const Resource& each) { return each.id == id; }) != 0
               ? Done
               : InvalidResource;
}

GpuResult GpuResources::attach(u32 id, std::span<const u8> entries, const emu::DmaPort& dma) {
    const auto resource = std::ranges::find(resources_, id, &Resource::id);
    if (resource == resources_.end()) {
        return InvalidResource;
    }
    u64 count = entries.size() / kEntryBytes;
    for (const Resource& each : resources_) {
        count += each.backing.size();
    }
    if (!resource->backing.empty() || count > kMostPieces) {
        return count > kMostPieces ? OutOfMemory : Unspecified;
    }
    std::vector<Piece> pieces;
    for (u64 at = 0, end = 0; at < entries.size(); at += kEntryBytes) {
        const u64 address = littleEndian(entries, at, 8), bytes = littleEndian(entries, at + 8, 4);
        if (bytes == 0) {
            continue;
        }
        if (!dma.isRam(address, bytes, false)) {
            return Unspecified;
        }
        pieces.push_back({address, end += bytes});
    }
    resource->backing = std::move(pieces);
    return Done;
}

GpuResult GpuResources::detach(u32 id) {
    const auto resource = std::ranges::find(resources_, id, &Resource::id);
    if (resource == resources_.end()) {
        return InvalidResource;
    }
    return std::exchange(resource->backing, {}).empty() ? Unspecified : Done;
}

// `offset` is that of the rectangle's first pixel in the backing, whose rows are as long as the resource's.
GpuResult GpuResources::transfer(u32 id, const GpuRect& rect, u64 offset, const emu::DmaPort& dma) {
    const Resource* resource = find(id);
    if (resource == nullptr || resource->backing.empty()) {
        return resource == nullptr ? InvalidResource : Unspecified;
    }
    if (!rect.fitsInto(resource->width, resource->height) || offset > resource->backing.back().end) {
        return InvalidParameter;
    }
    for (u32 row = 0; row < rect.height && rect.width != 0; ++row) {
        gather(resource->backing, offset + row * resource->stride(),
               ram_.modify(ramOffsetOf(*resource, rect, row), u64{rect.width} * kPixelBytes), dma);
    }
    return Done;
}

void GpuResources::Resource::visitState(emu::StateVisitor& v) {
    v("id", id)("format", format)("width", width)("height", height)("offset", offset);
    u64 count = backing.size();
    v("pieceCount", count);
    v.require(count <= kMostPieces);
    backing.resize(std::min(count, kMostPieces));
    v.bytes("pieces", {reinterpret_cast<u8*>(backing.data()), backing.size() * sizeof(Piece)});
    v.require(std::ranges::is_sorted(backing, {}, &Piece::end));
}

void GpuResources::visitState(emu::StateVisitor& v) {
    v("list", resources_);
    u64 end = 0;
    for (const Resource& resource : resources_) {
        v.require(isPossible(resource) && resource.offset >= end && resource.offset <= poolBytes_ &&
                  resource.bytes() <= poolBytes_ - resource.offset);
        end = resource.offset + resource.bytes();
    }
}

}  // namespace glassbox::devices::virtio
