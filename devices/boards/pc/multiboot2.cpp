#include "devices/boards/pc/multiboot.h"

// Multiboot2 Specification 2.0.
namespace glassbox::devices::pc {

namespace {

using namespace multiboot;

constexpr u32 kLoaderMagic = 0x36d7'6289;
constexpr u32 kHeaderBytes = 16, kTagHeadBytes = 8;
enum HeaderTag : u16 { kEndOfHeader, kAddresses = 2, kEntry, kLastKnownTag = 10 };
enum InformationTag : u32 {
    kEnd,
    kCommandLine,
    kName,
    kModule,
    kMemorySizes,
    kMemoryMap = 6,
    kFrameBuffer = 8,
    kRsdp = 14
};

Bytes information(const BiosReport& report, const std::vector<Module>& modules,
                  std::string_view commandLine) {
    Bytes tags;
    const auto tag = [&](InformationTag type, const Bytes& body) {
        tags.le(4, type).le(4, kTagHeadBytes + body.size()).add(body).align(8);
    };
    tag(kCommandLine, Bytes{}.text(commandLine).zeros(1));
    tag(kName, Bytes{}.text(kLoaderName).zeros(1));
    for (const Module& module : modules) {
        tag(kModule, Bytes{}.le(4, module.start).le(4, module.end).text(module.commandLine).zeros(1));
    }
    tag(kMemorySizes, memorySizes(report));
    Bytes map = Bytes{}.le(8, 24);  // The size of an entry, and version 0.
    for (const BiosReport::Region& region : report.regions) {
        map.le(8, region.base).le(8, region.bytes).le(8, region.type);
    }
    tag(kMemoryMap, map);
    tag(kFrameBuffer, textFrameBuffer());
    if (!report.rsdp.empty()) {
        tag(kRsdp, report.rsdp);
    }
    tag(kEnd, {});
    return Bytes{}.le(8, 8 + tags.size()).add(tags);
}

}  // namespace

bool planMultiboot2(BootPlan& plan, KernelFile& kernel, const BoardConfig& config) {
    const std::optional<u64> header = kernel.findMultibootHeader(kMultiboot2);
    if (!header) {
        return false;
    }
    std::optional<FlatLayout> layout;
    std::optional<u64> entry;
    const u64 end = *header + kernel.headField(*header + 8, 4);
    for (u64 at = *header + kHeaderBytes; at < end && kernel.headField(at, 2) != kEndOfHeader;) {
        const u64 type = kernel.headField(at, 2), bytes = kernel.headField(at + 4, 4);
        const bool isOptional = bitSet(kernel.headField(at + 2, 2), 0);
        if (bytes < kTagHeadBytes || (type > kLastKnownTag && !isOptional)) {
            kernel.file().fail(
                fmt::format("its Multiboot 2 header has a malformed or unknown tag, of type {}", type));
        }
        if (type == kAddresses) {
            layout = FlatLayout::read(kernel, *header, at + kTagHeadBytes);
        } else if (type == kEntry) {
            entry = kernel.headField(at + kTagHeadBytes, 4);
        }
        at += roundUp(bytes, 8);
    }
    const u32 start = loadKernel(plan, kernel, layout, entry);
    plan.enterInProtectedMode(
        start, kLoaderMagic,
        [modules = loadModules(plan, config), commandLine = config.commandLine](const BiosReport& report) {
            return information(report, modules, commandLine);
        });
    return true;
}

}  // namespace glassbox::devices::pc
