#include "emu/saved/machine_state.h"

#include "emu/host/parallel.h"

namespace glassbox::emu {

void saveMachine(ArchiveWriter& archive, Machine& machine) {
    const Ram& ram = machine.bus().ram();
    archive.addParts("ram", noFields, ram.view(0, ram.size()), true);
    archive.add(std::string(kStateRecord), noFields,
                encodeFields([&](StateVisitor& v) { machine.visitAllButRam(v); }));
}

void restoreMachine(const ArchiveReader& archive, Machine& machine) {
    const std::span<u8> ram = machine.bus().ram().clear();
    const std::vector<const ArchiveReader::Record*> parts = archive.all("ram");
    inParallel(parts.size(), [&](std::size_t index) {
        const ArchiveReader::Record& part = *parts[index];
        u64 offset = 0;
        archive.readFields(part, [&](StateVisitor& v) { v("offset", offset); });
        if (offset > ram.size() || part.dataBytes > ram.size() - offset) {
            archive.fail("it holds more RAM than its machine has");
        }
        archive.unpack(part, ram.subspan(offset, part.dataBytes));
    });
    archive.decode(archive.require(kStateRecord), [&](StateVisitor& v) { machine.visitAllButRam(v); });
}

}  // namespace glassbox::emu
