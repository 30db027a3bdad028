#pragma once

#include <map>

#include "devices/bytes.h"
#include "emu/bus/device.h"

namespace glassbox::devices {

// The firmware configuration device, as QEMU's docs/specs/fw_cfg.rst defines it: items behind a
// selector, read through a register or by DMA, and written by DMA alone.
class FwCfg final : public emu::Device {
public:
    static constexpr u32 kPortCount = 12;
    enum class Form : u8 { Ports, Memory };
    static constexpr std::size_t kNameBytes = 56;
    enum class Key : u16 {
        Signature,
        Features,
        RamSize = 3,
        NoGraphic,
        CpuCount,
        KernelAddress = 0x07,
        KernelSize,
        InitrdAddress = 0x0a,
        InitrdSize,
        BootMenu = 0x0e,
        MaxCpus,
        KernelEntry,
        KernelData,
        InitrdData,
        CommandLineAddress,
        CommandLineSize,
        CommandLineData,
        SetupAddress,
        SetupSize,
        SetupData,
        Directory,
    };

    // Another device, whose items change while the machine runs.
    struct Supplier {
        virtual ~Supplier() = default;
        // Empty if it has none of that key.
        virtual std::span<const u8> item(Key key) const = 0;
        virtual void noteSelected(Key key) = 0;
    };

    explicit FwCfg(emu::Bus& bus, Form form = Form::Ports);

    // Before the guest starts. A file may be replaced, by its key, with one of the same size.
    void add(Key key, Bytes contents) { items_[static_cast<u16>(key)] = std::move(contents); }
    void addWithSize(Key sizeKey, Key dataKey, Bytes contents);
    Key addFile(std::string_view name, Bytes contents);
    bool hasFile(std::string_view name) const;
    // The contents are another device's state.
    void addWritableFile(std::string_view name, std::span<u8> contents);
    void setSupplier(Supplier& supplier) { supplier_ = &supplier; }

    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { selected_ = position_ = dmaHigh_ = 0; }
    void visitState(emu::StateVisitor& v) override {
        v("selected", selected_)("position", position_)("dmaHigh", dmaHigh_);
    }

private:
    struct Offsets {
        u64 selector, data, dma;
    };

    u16 addToDirectory(std::string_view name, u64 bytes);
    void select(u16 key);
    std::span<const u8> unread() const;
    void skip(u64 bytes) { position_ += std::min<u64>(bytes, unread().size()); }
    void runDma(u64 descriptor);
    bool readInto(u64 address, u64 length);
    bool writeFrom(u64 address, u64 length);

    emu::Bus& bus_;
    const Form form_;
    const Offsets offsets_;
    std::map<u16, Bytes> items_;
    std::map<u16, std::span<u8>> writableFiles_;
    Supplier* supplier_ = nullptr;
    u32 fileCount_ = 0;
    u32 selected_ = 0, position_ = 0, dmaHigh_ = 0;
};

}  // namespace glassbox::devices
