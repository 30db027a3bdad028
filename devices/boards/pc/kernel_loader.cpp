#include "devices/boards/pc/kernel_loader.h"

#include "devices/boards/pc/bios_tables.h"
#include "devices/boards/pc/pc.h"

namespace glassbox::devices::pc {

namespace {

constexpr u16 kPort = kFwCfgPort + FwCfg::kPortCount;
constexpr u8 kRegionBytes = 20;
constexpr std::size_t kSeedBytes = 32;

// The stand-in's part of the scratch memory: its Multiboot information, the map in that, and its code.
constexpr u32 kMapLengthField = 44, kStandInMap = 0x80, kStandInCode = 0x700;
constexpr u32 kMapSizeBytes = 4;  // In front of each region.
constexpr u8 kFromStandIn = 0;    // What it writes to the port.

void offerStandIn(BootPlan& plan) {
    const u32 base = plan.scratchAddress();
    Bytes code{0xfa, 0xfc, 0x66, 0xb8};  // cli; cld; mov ax, kFromStandIn
    code.le(2, kFromStandIn).add({0x66, 0xba}).le(2, kPort).add({0x66, 0xef});  // mov dx, kPort; out dx, ax
    KernelOffer& offer = plan.offer();
    offer.add(KernelOffer::kKernel, base + kStandInCode, code.add(plan.protectedEntryCode()));
    offer.addNumber(FwCfg::Key::KernelEntry, base + kStandInCode);
    offer.add(KernelOffer::kInitrd, base,
              Bytes(kMapLengthField).le(4, 0).le(4, base + kStandInMap).align(kStandInMap));
}

// It leaves the answers of INT 15h, function E820h at kScratch, and writes where they end to the port.
Bytes bootCode(u16 entrySegment) {
    Bytes code;
    code.add({0x31, 0xc0, 0x8e, 0xd8, 0x8e, 0xc0});  // xor ax, ax; mov ds, ax; mov es, ax
    code.add({0xbf}).le(2, BootPlan::kScratch);      // mov di, kScratch
    code.add({0x66, 0x31, 0xdb});                    // xor ebx, ebx
    const std::size_t next = code.size();
    code.add({0x66, 0xb8}).le(4, 0xe820);                          // mov eax, 0xe820
    code.add({0x66, 0xba}).text("PAMS");                           // mov edx, 'SMAP'
    code.add({0x66, 0xb9}).le(4, kRegionBytes);                    // mov ecx, kRegionBytes
    code.add({0xcd, 0x15, 0x72, 8});                               // int 0x15; jc past the loop
    code.add({0x83, 0xc7, kRegionBytes, 0x66, 0x85, 0xdb, 0x75});  // add di, kRegionBytes; test ebx, ebx; jnz
    code.le(1, next - code.size() - 1);
    code.add({0xfa, 0xfc, 0x89, 0xf8, 0xba})
        .le(2, kPort)
        .add({0xef});  // cli; cld; mov ax, di; mov dx, kPort; out dx, ax
    return code.add({0xea}).le(2, BootPlan::kEntryCode).le(2, entrySegment);  // jmp entrySegment:kEntryCode
}

// BIOS Boot Specification 1.01, appendix A.
Bytes optionRom(const Bytes& code) {
    constexpr u16 kHeader = 0x20, kHeaderChecksum = 9, kName = 0x40, kCode = 0x50;
    constexpr u8 kFarReturn = 0xcb, kIsBootDevice = 0x04;
    Bytes header = Bytes{}
                       .text("$PnP")
                       .add({1, 2})
                       .zeros(10)
                       .le(2, kName)
                       .zeros(3)
                       .le(1, kIsBootDevice)
                       .zeros(4)
                       .le(2, kCode)
                       .zeros(4);
    header[kHeaderChecksum] = checksum(header);
    Bytes rom = Bytes{0x55, 0xaa, 1, kFarReturn}.zeros(0x16).le(2, kHeader).align(kHeader);
    rom.add(header).text("Kernel", kCode - kName);
    rom.add(code).align(512);
    rom.back() = checksum(rom);
    return rom;
}

}  // namespace

KernelLoader::KernelLoader(BoardConfig config, u64 lowRamBytes, emu::Machine& machine, FwCfg& fwCfg,
                           emu::IrqLine isLoading)
    : config_(std::move(config)),
      lowRamBytes_(lowRamBytes),
      bus_(machine.bus()),
      inputs_(machine.inputs()),
      isLoading_(std::move(isLoading)),
      fwCfg_(fwCfg),
      romKey_(fwCfg.addFile(kRomName, optionRom(bootCode(0)))) {
    bus_.ports().add({kPort, 1, this, 2});
    if (config_.revision >= 3) {
        fwCfg.setSupplier(*this);
    }
}

void KernelLoader::reset() {
    seed_ = inputs_.take(emu::channel::kEntropy, kSeedBytes);
    makePlan();
    isLoading_.set(true);
}

void KernelLoader::makePlan() {
    KernelFile kernel(config_);
    kernel.requireArchitecture(kX86);
    BootPlan& plan = plan_.emplace(lowRamBytes_);
    if (kernel.format() == KernelFile::Format::LinuxImage) {
        planLinux(plan, kernel, config_, seed_);
    } else if (!planMultiboot1(plan, kernel, config_) && !planMultiboot2(plan, kernel, config_) &&
               !planPvh(plan, kernel, config_)) {
        kernel.failAsUnknown(
            "it has no PVH note, and no Multiboot header in its first 8 KiB (32 KiB for Multiboot 2)");
    }
    if (!plan.protectedEntryCode().empty()) {
        offerStandIn(plan);
    }
    entrySegment_ = plan.scratchSegment();
    setsGraphics_ = plan.graphics().has_value();
    connectsApm_ = plan.wantsApm();
    publishRom();
}

void KernelLoader::publishRom() {
    Bytes code = setsGraphics_ ? vbe::modeSettingCode(kPort) : Bytes{};
    if (connectsApm_) {
        code.add(apmConnectingCode());
    }
    fwCfg_.add(romKey_, optionRom(code.add(bootCode(entrySegment_))));
}

std::span<const u8> KernelLoader::item(FwCfg::Key key) const {
    return plan_ ? plan_->offer().item(key) : std::span<const u8>{};
}

void KernelLoader::noteSelected(FwCfg::Key key) {
    if (plan_ && key == FwCfg::Key::KernelData) {
        isLoading_.set(false);
    }
}

void KernelLoader::visitState(emu::StateVisitor& v) {
    bool isWaiting = plan_.has_value();
    const std::vector<u8> plannedSeed = seed_;
    v("isWaiting", isWaiting)("seed", seed_)("entrySegment", entrySegment_);
    if (config_.revision >= 3) {
        v("setsGraphics", setsGraphics_)("connectsApm", connectsApm_);
    }
    if (!v.isLoading()) {
        return;
    }
    if (!isWaiting) {
        plan_.reset();
    } else if (!plan_ || seed_ != plannedSeed) {
        makePlan();
    }
    publishRom();
}

void KernelLoader::readMap(BiosReport& report, u64 start, u64 end, unsigned stride) const {
    Bytes entry(kRegionBytes);
    for (u64 at = start; at < end && report.regions.size() < BiosReport::kMostRegions; at += stride) {
        bus_.copyFromGuest(at, entry);
        report.regions.push_back({littleEndian(entry, 0, 8), littleEndian(entry, 8, 8),
                                  static_cast<u32>(littleEndian(entry, 16, 4))});
    }
}

BiosReport KernelLoader::readReport(u64 mapEnd) const {
    BiosReport report;
    if (config_.revision >= 3 && mapEnd == kFromStandIn) {
        const u64 base = plan_->scratchAddress();
        Bytes length(4);
        bus_.copyFromGuest(base + kMapLengthField, length);
        readMap(report, base + kStandInMap + kMapSizeBytes, base + kStandInMap + littleEndian(length, 0, 4),
                kMapSizeBytes + kRegionBytes);
    } else {
        readMap(report, BootPlan::kScratch, mapEnd, kRegionBytes);
        if (plan_->graphics()) {
            report.screen = vbe::readScreen(bus_, *plan_->graphics());
        }
        if (connectsApm_) {
            report.apm = readApmTable(bus_);
        }
    }
    findTables(bus_, report);
    return report;
}

u64 KernelLoader::read(u64 offset, unsigned bytes) {
    return plan_ && plan_->graphics() ? vbe::chooseMode(bus_, *plan_->graphics())
                                      : Device::read(offset, bytes);
}

void KernelLoader::write(u64, unsigned, u64 mapEnd) {
    if (!plan_) {
        return log().error("the kernel is loaded already");
    }
    plan_->carryOut(bus_, readReport(mapEnd));
    plan_.reset();
    isLoading_.set(false);
}

}  // namespace glassbox::devices::pc
