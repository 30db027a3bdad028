#pragma once

#include "devices/virtio/queue.h"
#include "emu/io/display.h"

namespace glassbox::devices::virtio {

// 5.7.6.7: the types of responses.
enum class GpuResult : u32 {
    Done = 0x1100,
    DisplayInfo,
    Edid = 0x1104,
    Unspecified = 0x1200,
    OutOfMemory,
    InvalidScanout,
    InvalidResource,
    InvalidParameter = 0x1205,
};

struct GpuRect {
    u32 x = 0, y = 0, width = 0, height = 0;

    bool fitsInto(u32 outerWidth, u32 outerHeight) const {
        return u64{x} + width <= outerWidth && u64{y} + height <= outerHeight;
    }
};

// Where the colours are among the four bytes of a pixel. The byte that is left is the opacity.
struct GpuFormat {
    u32 code;
    u8 red, green, blue;

    // Null if there is none with that code.
    static const GpuFormat* find(u32 code);
    u8 alpha() const { return 0 + 1 + 2 + 3 - red - green - blue; }
};

// The images that the driver has made on the device. Their pixels lie in a part of the machine's RAM that the
// guest cannot reach.
class GpuResources {
public:
    static constexpr u32 kPixelBytes = 4;

    // A part of the guest's memory. The pieces of one resource make one run of bytes.
    struct Piece {
        u64 address;
        u64 end;  // In that run.
    };
    struct Resource {
        u32 id = 0, format = 0, width = 0, height = 0;
        u64 offset = 0;  // In the pool.
        std::vector<Piece> backing;

        u64 stride() const { return u64{width} * kPixelBytes; }
        u64 bytes() const { return stride() * height; }
        void visitState(emu::StateVisitor& v);
    };

    GpuResources(emu::Ram& ram, u64 poolOffset, u64 poolBytes)
        : ram_(ram), poolOffset_(poolOffset), poolBytes_(poolBytes) {}

    std::span<const Resource> all() const { return resources_; }
    // Null if there is none with that ID.
    const Resource* find(u32 id) const;
    // A row of it, from the left edge of the rectangle, which must fit.
    std::span<const u8> row(const Resource& resource, const GpuRect& rect, u32 number) const;

    GpuResult create(u32 id, u32 format, u32 width, u32 height);
    GpuResult destroy(u32 id);
    // `entries` are as the driver has sent them.
    GpuResult attach(u32 id, std::span<const u8> entries, const emu::DmaPort& dma);
    GpuResult detach(u32 id);
    GpuResult transfer(u32 id, const GpuRect& rect, u64 offset, const emu::DmaPort& dma);
    void clear() { resources_.clear(); }

    void visitState(emu::StateVisitor& v);

private:
    bool isPossible(const Resource& resource) const;
    u64 ramOffsetOf(const Resource& resource, const GpuRect& rect, u32 row) const;

    emu::Ram& ram_;
    const u64 poolOffset_, poolBytes_;
    std::vector<Resource> resources_;  // In the order of their offsets.
};

}  // namespace glassbox::devices::virtio
