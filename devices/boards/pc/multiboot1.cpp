#include "devices/boards/pc/multiboot.h"

// Multiboot Specification 0.6.96.
namespace glassbox::devices::pc {

namespace {

using namespace multiboot;

constexpr u32 kLoaderMagic = 0x2bad'b002;
constexpr u32 kWantsVideo = 1 << 2, kUnknownDemands = 0xfff8, kHasAddresses = 1 << 16;  // The header's flags.
constexpr u32 kInformationBytes = 120;

Bytes information(u32 base, const BiosReport& report, const std::vector<Module>& modules,
                  std::string_view commandLine, bool wantsVideo) {
    constexpr u32 kAlwaysGiven = 0x24d;  // Memory sizes, command line, modules, memory map and loader's name.
    constexpr u32 kFrameBuffer = 1 << 12;
    Bytes rest;
    const auto place = [&](const Bytes& bytes) {
        const u32 address = base + kInformationBytes + rest.align(4).size();
        rest.add(bytes);
        return address;
    };
    const auto placeText = [&](std::string_view text) { return place(Bytes{}.text(text).zeros(1)); };
    Bytes list, map;
    for (const Module& module : modules) {
        list.le(4, module.start).le(4, module.end).le(8, placeText(module.commandLine));
    }
    for (const BiosReport::Region& region : report.regions) {
        map.le(4, 20).le(8, region.base).le(8, region.bytes).le(4, region.type);
    }
    Bytes info =
        Bytes{}.le(4, kAlwaysGiven | (wantsVideo ? kFrameBuffer : 0)).add(memorySizes(report)).zeros(4);
    info.le(4, placeText(commandLine)).le(4, modules.size()).le(4, place(list)).zeros(16);
    info.le(4, map.size()).le(4, place(map)).zeros(12).le(4, placeText(kLoaderName)).zeros(20);
    return info.add(textFrameBuffer()).align(kInformationBytes).add(rest);
}

}  // namespace

bool planMultiboot1(BootPlan& plan, KernelFile& kernel, const BoardConfig& config) {
    const std::optional<u64> header = kernel.findMultibootHeader(kMultiboot1);
    if (!header) {
        return false;
    }
    const u32 flags = kernel.headField(*header + 4, 4);
    if ((flags & kUnknownDemands) != 0) {
        kernel.file().fail(
            fmt::format("its Multiboot header has unknown flags {:#x}", flags & kUnknownDemands));
    }
    const u32 entry = (flags & kHasAddresses) != 0
                          ? loadKernel(plan, kernel, FlatLayout::read(kernel, *header, *header + 12),
                                       kernel.headField(*header + 28, 4))
                          : loadKernel(plan, kernel, std::nullopt, std::nullopt);
    plan.enterInProtectedMode(
        entry, kLoaderMagic,
        [modules = loadModules(plan, config), commandLine = config.kernel + " " + config.commandLine, flags,
         base = plan.informationAddress()](const BiosReport& report) {
            return information(base, report, modules, commandLine, (flags & kWantsVideo) != 0);
        });
    return true;
}

}  // namespace glassbox::devices::pc
