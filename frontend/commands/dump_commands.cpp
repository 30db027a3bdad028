// Commands that write the guest's memory to a file.

#include <fmt/core.h>

#include "emu/base/input_error.h"
#include "emu/debug/core_dump.h"
#include "emu/debug/text.h"
#include "emu/host/draft_file.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/shell.h"

namespace glassbox::frontend {

namespace {

using Space = emu::MemoryView::Space;

// A failure leaves whatever had that name.
Reply dump(const Request& r, std::string_view name, const std::function<void(const emu::File&)>& write) {
    constexpr std::string_view kRole = "memory dump";
    const std::string path = fileNameIn(name);
    r.shell.claims().check(emu::FileClaims::Use::Product, kRole, path);
    emu::DraftFile draft{kRole, path};
    write(draft.file());
    draft.publish();
    return {};
}

Reply saveMemory(const Request& r, Space space) {
    constexpr u64 kChunkBytes = 1 << 20;
    std::string_view rest = r.argument;
    const auto takeNumber = [&] {
        const std::string_view word = rest.substr(0, rest.find(' '));
        rest = emu::trimmed(rest.substr(word.size()));
        return rest.empty() ? throw emu::InputError("expected ADDRESS SIZE FILE") : r.debugger.evaluate(word);
    };
    const u64 start = takeNumber(), bytes = takeNumber();
    if (const u64 most = r.machine.bus().ram().size() + (u64{1} << 32); bytes > most) {
        throw emu::InputError(fmt::format("at most {} bytes can be saved", most));
    }
    return dump(r, rest, [&](const emu::File& file) {
        for (u64 done = 0; done < bytes; done += kChunkBytes) {
            std::vector<u8> chunk(std::min(kChunkBytes, bytes - done));
            const u64 found = r.debugger.memory(space).read(start + done, chunk);
            if (found != chunk.size()) {
                throw emu::InputError(fmt::format("there is no memory at {:#x}", start + done + found));
            }
            file.write(chunk);
        }
    });
}

Reply dumpCore(const Request& r) {
    if (r.argument.starts_with('-')) {
        throw emu::InputError("dump-guest-memory takes no flags, and writes an ELF file of physical memory");
    }
    u64 bytes = 0;
    dump(r, r.argument, [&](const emu::File& file) {
        emu::writeCoreDump(r.machine, file);
        bytes = file.size();
    });
    r.shell.noteDump(bytes);
    return {};
}

}  // namespace

std::vector<Command> dumpCommands() {
    return {
        {"memsave", "ADDRESS SIZE FILE", "save memory at a virtual address",
         [](const Request& r) { return saveMemory(r, Space::Virtual); }},
        {"pmemsave", "ADDRESS SIZE FILE", "the same, at a physical address",
         [](const Request& r) { return saveMemory(r, Space::Physical); }},
        {"dump-guest-memory", "FILE", "save RAM and registers as an ELF core file", dumpCore},
    };
}

}  // namespace glassbox::frontend
