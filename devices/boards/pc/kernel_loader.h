#pragma once

#include "devices/boards/pc/boot_plan.h"
#include "devices/paravirtual/fw_cfg.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices::pc {

// -kernel. The BIOS boots a small option ROM, which asks it for the memory map and then writes to this
// device's port. At that the kernel appears in RAM, with some code that enters it.
// Firmware that runs no option ROM finds a kernel in fw_cfg: a bzImage itself, and for the other kinds a
// small Multiboot kernel that does the ROM's work.
class KernelLoader final : public emu::Device, FwCfg::Supplier {
public:
    static constexpr std::string_view kRomName = "genroms/kernel.bin";

    // `isLoading` is high from a reset until the kernel is in place.
    KernelLoader(BoardConfig config, u64 lowRamBytes, emu::Machine& machine, FwCfg& fwCfg,
                 emu::IrqLine isLoading);

    // Reads the files, and throws InputError for them.
    void reset() override;
    // Gives the graphics mode to set.
    u64 read(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 mapEnd) override;
    void visitState(emu::StateVisitor& v) override;

private:
    std::span<const u8> item(FwCfg::Key key) const override;
    void noteSelected(FwCfg::Key key) override;

    void makePlan();
    void publishRom();
    BiosReport readReport(u64 mapEnd) const;
    void readMap(BiosReport& report, u64 start, u64 end, unsigned stride) const;

    BoardConfig config_;
    u64 lowRamBytes_;
    emu::Bus& bus_;
    emu::InputQueue& inputs_;
    emu::IrqLine isLoading_;
    FwCfg& fwCfg_;
    FwCfg::Key romKey_;
    std::vector<u8> seed_;
    u16 entrySegment_ = 0;
    bool setsGraphics_ = false, connectsApm_ = false;
    std::optional<BootPlan> plan_;
};

}  // namespace glassbox::devices::pc
