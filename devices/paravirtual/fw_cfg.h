#pragma once

#include <map>

#include "devices/bytes.h"
#include "emu/device.h"

namespace glassbox::devices {

// The firmware configuration device, as QEMU's docs/specs/fw_cfg.rst defines it for x86: read-only items
// behind a selector, read a byte at a time or by DMA.
class FwCfg final : public emu::Device {
public:
    static constexpr u32 kPortCount = 12;
    static constexpr std::size_t kNameBytes = 56;
    enum class Key : u16 {
        Signature,
        Features,
        RamSize = 3,
        NoGraphic,
        CpuCount,
        BootMenu = 0x0e,
        MaxCpus,
        Directory = 0x19
    };

    explicit FwCfg(emu::Bus& bus);

    // Before the guest starts. A file may be replaced, by its key, with one of the same size.
    void add(Key key, Bytes contents) { items_[static_cast<u16>(key)] = std::move(contents); }
    Key addFile(std::string_view name, Bytes contents);

    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { selected_ = position_ = dmaHigh_ = 0; }
    void visitState(emu::StateVisitor& v) override {
        v("selected", selected_)("position", position_)("dmaHigh", dmaHigh_);
    }

private:
    void select(u16 key);
    std::span<const u8> unread() const;
    void skip(u64 bytes) { position_ += std::min<u64>(bytes, unread().size()); }
    void runDma(u64 descriptor);

    emu::Bus& bus_;
    std::map<u16, Bytes> items_;
    u32 fileCount_ = 0;
    u32 selected_ = 0, position_ = 0, dmaHigh_ = 0;
};

}  // namespace glassbox::devices
