// The rows for NVMe, SCSI and USB. Each set-up goes as far as a first read of the disk.

#include "tests/hardening/machine_rows.h"

namespace glassbox::hardening {

namespace {

struct Writes : std::vector<SetUpWrite> {
    // Words in a row. RAM starts as zeros, but those are listed too, so that the fuzzer tries other values.
    Writes& put(std::string_view part, u64 offset, std::initializer_list<u32> words) {
        for (const u32 word : words) {
            push_back({part, offset, word});
            offset += 4;
        }
        return *this;
    }
    Writes& ram(u64 offset, std::initializer_list<u32> words) { return put(kRam, offset, words); }
    Writes& narrow(std::string_view part, u64 offset, u32 value) {
        push_back({part, offset, value, 2});
        return *this;
    }
};

Writes nvme() {
    constexpr std::string_view kPart = "nvme0";
    Writes writes;
    writes.put(kPart, 0x24, {0x3'0003, 0x1000, 0, 0x2000}).put(kPart, 0x14, {0x46'0001});
    writes.ram(0x1000, {0x05, 0}).ram(0x1018, {0x4000}).ram(0x1028, {0x3'0001, 3});
    writes.ram(0x1040, {0x01, 0}).ram(0x1058, {0x3000}).ram(0x1068, {0x3'0001, 0x1'0001});
    writes.ram(0x1080, {0x06, 1}).ram(0x1098, {0x5000}).ram(0x10a8, {0, 0, 0});
    writes.ram(0x3000, {0x02, 1})
        .ram(0x3018, {0x6000, 0, 0x7000, 0, 0, 0, 23})
        .ram(0x7000, {0x8000, 0, 0x9000});
    writes.ram(0x3040, {0x09, 1}).ram(0x3058, {0xa000, 0, 0, 0, 0, 4, 0}).ram(0xa004, {8, 8});
    return writes.put(kPart, 0x1000, {3, 3, 1, 1});
}

// The legacy interface, with the queue of requests at 0x1000 and that for control at 0x8000.
Writes virtioScsi() {
    constexpr std::string_view kPart = "virtio-scsi0-legacy";
    Writes writes;
    writes.narrow(kPart, 0x0e, 0).put(kPart, 0x08, {8}).narrow(kPart, 0x0e, 2).put(kPart, 0x08, {1});
    writes.ram(0x1000, {0x5000, 0, 51, 0x1'0001, 0x6000, 0, 108 + 4096, 2});
    writes.ram(0x1020, {0x5000, 0, 51 + 512, 0x3'0001, 0x6000, 0, 108, 2});
    writes.ram(0x5000, {1, 0, 0, 0, 0x2800'0000, 0, 0x0100'0000, 0}).ram(0x2000, {0x1'0000, 0, 0x2'0002});
    writes.ram(0x8000, {0x7000, 0, 24, 0x1'0001, 0x6000, 0, 8, 2})
        .ram(0x7000, {0, 5, 1})
        .ram(0x9000, {0x1'0000});
    return writes.narrow(kPart, 0x10, 2).narrow(kPart, 0x10, 0);
}

// SET_CONFIGURATION at 0xa000, and at 0xb000 a command that reads a block.
Writes usbRequests() {
    return Writes{}
        .ram(0xa000, {0x1'0900, 0})
        .ram(0xb000, {0x4342'5355, 0, 512, 0x280a'0080, 0, 0x0100'0000, 0});
}

Writes xhci() {
    constexpr std::string_view kPart = "qemu-xhci0";
    Writes writes = usbRequests();
    writes.ram(0x1008, {0x6000})
        .ram(0x3000, {0x4000, 0, 64})
        .put(kPart, 0x58, {0x2001})
        .put(kPart, 0x70, {0x1000});
    writes.put(kPart, 0x1020, {2, 0, 1, 0, 0x3000, 0, 0x4000}).put(kPart, 0x40, {5});
    for (const u32 port : {0x440, 0x490, 0x4a0}) {
        writes.put(kPart, port, {0x10});
    }
    writes.ram(0x5000, {0, 0x1b}).ram(0x5020, {0, 1 << 16}).ram(0x5040, {0, 0x20, 0x7001});
    writes.ram(0x5080, {0, 0x30, 0x8001}).ram(0x50a0, {0, 0x10, 0x9001});
    writes.ram(0x2000,
               {0, 0, 0, 0x2401, 0x5000, 0, 0, 0x100'2c01, 0x5000, 0, 0, 0x100'3001, 0, 0, 0, 0x101'3c00});
    writes.ram(0x7000, {0x1'0900, 0, 8, 0x841, 0, 0, 0, 0x1'1021, 0x7000, 0, 0, 0x1803});
    writes.ram(0x9000, {0xb000, 0, 31, 0x421, 0x9000, 0, 0, 0x1802});
    writes.ram(0x8000, {0xc000, 0, 512, 0x425, 0xd000, 0, 13, 0x421, 0x8000, 0, 0, 0x1802});
    return writes.put(kPart, 0x2000, {0, 1}).put(kPart, 0x2004, {4}).put(kPart, 0x2004, {3});
}

Writes ehci() {
    constexpr std::string_view kPart = "ich9-usb-ehci1-0";
    Writes writes = usbRequests();
    writes.put(kPart, 0x60, {1, 0x100}).put(kPart, 0x64, {0}).put(kPart, 0x34, {0x1000, 0x2000});
    writes.ram(0x2000, {0x2042, 0x40'e000, 0, 0, 0x3000, 1, 0});
    writes.ram(0x2040, {0x2082, 0x200'2200, 0, 0, 0x3040, 1, 0});
    writes.ram(0x2080, {0x2002, 0x200'2100, 0, 0, 0x3060, 1, 0});
    writes.ram(0x3000, {0x3020, 1, 0x8'0280, 0xa000}).ram(0x3020, {1, 1, 0x8180, 0xc000});
    writes.ram(0x3040, {1, 1, 0x1f'0080, 0xb000}).ram(0x3060, {0x3080, 1, 0x200'0180, 0xc000});
    writes.ram(0x3080, {1, 1, 0xd'8180, 0xd000}).ram(0x1000, {0x2082, 0x4000, 0x4044});
    return writes.put(kPart, 0x28, {0x3f}).put(kPart, 0x20, {0x31});
}

// Every frame of the list but the first few leads to address 0.
Writes uhci() {
    constexpr std::string_view kPart = "piix3-usb-uhci0";
    constexpr u32 kActive = 0x1980'0000;
    Writes writes = usbRequests();
    writes.narrow(kPart, 0x10, 0x200)
        .narrow(kPart, 0x10, 4)
        .narrow(kPart, 0x12, 0)
        .put(kPart, 0x08, {0x1000});
    writes.ram(0, {0x2002}).ram(0x2000, {1, 0x3000});
    writes.ram(0x3000, {0x3014, kActive, 0xe0'002d, 0xa000, 0x3024, kActive, 0xffe0'0069, 0xc000});
    writes.ram(0x3020, {0x3034, kActive, 0x3c1'00e1, 0xb000, 1, kActive, 0x7e0'8069, 0xc000});
    return writes.narrow(kPart, 0x04, 0xf).narrow(kPart, 0x00, 1);
}

}  // namespace

std::vector<MachineRow> storageRows() {
    return {
        {"nvme",
         "-M q35 -device nvme,serial=1,drive=a -device nvme-ns,drive=b,logical_block_size=4096 "
         "-drive file=disk,if=none,discard=unmap,id=a -drive file=disk,if=none,id=b",
         {"nvme"},
         nvme()},
        {"scsi",
         "-M pc -device virtio-scsi-pci -device scsi-hd,drive=a -device scsi-cd,drive=b "
         "-drive file=disk,if=none,discard=unmap,id=a -drive file=disk,if=none,id=b",
         {"virtio-scsi"},
         virtioScsi()},
        {"xhci",
         "-M q35 -device qemu-xhci -device usb-storage,drive=a -device usb-kbd -device usb-hub "
         "-device usb-tablet,port=3.1 "
         "-drive file=disk,if=none,discard=unmap,id=a",
         {"qemu-xhci"},
         xhci()},
        {"ehci",
         "-M q35 -usb -device usb-storage,drive=a -device usb-mouse -device usb-hub "
         "-drive file=disk,if=none,discard=unmap,id=a",
         {"ich9-usb"},
         ehci()},
        {"uhci",
         "-M pc -usb -device usb-storage,drive=a -device usb-kbd -drive file=disk,if=none,media=cdrom,id=a",
         {"piix3-usb"},
         uhci()},
        {"usb-input", "-M pc -usb -device usb-kbd -device usb-hub -device usb-mouse", {"piix3-usb"}, uhci()},
    };
}

}  // namespace glassbox::hardening
