#pragma once

#include "emu/debug/debugger.h"

namespace glassbox::gdb {

// A CPU's registers as gdb numbers and describes them. Its pc is a linear address, as breakpoints are.
class RegisterFile {
public:
    RegisterFile(emu::Debugger& debugger, emu::GdbTarget target);

    const emu::GdbTarget& target() const { return target_; }
    // GDB manual, appendix G.
    std::string description() const;

    std::size_t size() const { return entries_.size(); }
    // These throw InputError for a wrong number or size.
    std::vector<u8> read(u64 number) const;
    void write(u64 number, std::span<const u8> bytes);
    void writePc(u64 address);

private:
    struct Entry {
        std::optional<unsigned> index;
        unsigned offset;
        unsigned bytes;
        bool isPc;
    };

    const Entry& entryAt(u64 number) const;

    emu::Debugger* debugger_;
    emu::GdbTarget target_;
    std::vector<Entry> entries_;
};

}  // namespace glassbox::gdb
