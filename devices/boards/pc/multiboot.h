#pragma once

#include "devices/boards/pc/boot_plan.h"

// What the two versions of Multiboot share.
namespace glassbox::devices::pc::multiboot {

inline constexpr std::string_view kLoaderName = "Glassbox";

// The first four words are those of both versions' address fields.
struct FlatLayout {
    u64 headerOffset;  // In the file.
    u64 headerAddress, loadAddress, loadEnd, bssEnd;

    static FlatLayout read(const KernelFile& kernel, u64 headerOffset, u64 fields);
};

struct Module {
    u64 start, end;
    std::string commandLine;
};

// Loads the kernel by the layout if there is one, and else as ELF. Returns its entry point.
u32 loadKernel(BootPlan& plan, KernelFile& kernel, const std::optional<FlatLayout>& layout,
               std::optional<u64> entry);
// From QEMU's "FILE ARGUMENTS,FILE ARGUMENTS", in which ",," stands for a comma.
std::vector<Module> loadModules(BootPlan& plan, const BoardConfig& config);
// The KiB of RAM at 0 and at 1 MiB.
Bytes memorySizes(const BiosReport& report);
// The screen is left in text mode, whatever the kernel prefers.
Bytes textFrameBuffer();

}  // namespace glassbox::devices::pc::multiboot
