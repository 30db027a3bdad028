#pragma once

#include "devices/vga/edid.h"
#include "devices/virtio/function.h"
#include "devices/virtio/gpu_resources.h"
#include "emu/base/clock.h"

namespace glassbox::devices::virtio {

// 5.7: a GPU in 2D mode, with one scanout and a cursor.
class Gpu final : public Function, public emu::Display {
public:
    static constexpr u32 kCursorSide = 64,
                         kCursorBytes = kCursorSide * kCursorSide * GpuResources::kPixelBytes;

    struct Setup {
        vga::Resolution resolution;
        Bytes edid;  // If it is empty, the feature is not offered.
        // A part of the machine's RAM, for the cursor and then the resources.
        u64 ramOffset, ramBytes;
        std::optional<VgaBars> vga;
    };

    Gpu(emu::Bus& bus, emu::Clock& clock, Setup setup);

    // The screen that is shown until the driver has set a scanout.
    void standBefore(const emu::Display* former) { former_ = former; }
    emu::Picture capture() const override;

    std::optional<VgaBars> vgaBars() const override { return setup_.vga; }
    Bytes configuration() const override;
    void configure(u64 offset, u8 value) override;
    std::vector<emu::Table> decoded() const override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Cursor {
        u32 format = 0;  // With 0, it is hidden.
        u32 x = 0, y = 0, hotX = 0, hotY = 0;
    };

    void restart() override;
    void onNotify(unsigned index) override;
    bool isReadyFor(unsigned index) const override;
    u32 serve(unsigned index, const Chain& chain) override;

    GpuResult control(const Buffers& request, u32 type, Bytes& answer);
    GpuResult setScanout(const GpuRect& rect, u32 scanout, u32 id);
    GpuResult attachBacking(const Buffers& request);
    GpuResult moveCursor(const Buffers& request, u32 type);
    GpuResult charge(GpuResult result, u64 pixels);

    const Setup setup_;
    emu::Ram& ram_;
    emu::Clock& clock_;
    const emu::Display* former_ = nullptr;
    GpuResources resources_;
    u32 shownId_ = 0;
    GpuRect shownRect_;
    Cursor cursor_;
    bool hasTakenOver_ = false;
    // It rests once it has gone through many pixels, so that no one step takes long.
    u64 busyPixels_ = 0;
    emu::Timer restEnd_;
};

}  // namespace glassbox::devices::virtio
