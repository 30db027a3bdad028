#include "devices/boards/offered_files.h"

#include <fmt/core.h>

#include "devices/boards/kernel_file.h"

namespace glassbox::devices {

Bytes readOfferedKernel(const emu::File& file) {
    constexpr u64 kChunkBytes = 1 << 20;
    emu::Unpacker unpacker{file};
    Bytes kernel;
    for (u64 got = kChunkBytes; got == kChunkBytes;) {
        kernel.resize(kernel.size() + kChunkBytes);
        got = unpacker.read(std::span{kernel}.last(kChunkBytes));
        kernel.resize(kernel.size() - kChunkBytes + got);
        if (kernel.size() > KernelFile::kMostBytes) {
            file.fail(fmt::format("larger than the limit of {} MiB", KernelFile::kMostBytes >> 20));
        }
    }
    if (kernel.empty()) {
        file.fail("empty file");
    }
    return kernel;
}

Bytes readOfferedInitrd(const BoardConfig& config) {
    const emu::File file = config.media->openFile("initrd", config.initrd);
    if (file.size() > std::min<u64>(config.ramBytes, UINT32_MAX)) {
        file.fail("larger than the guest's RAM, or than 4 GiB");
    }
    Bytes initrd(file.size());
    file.readAt(0, initrd);
    return initrd;
}

}  // namespace glassbox::devices
