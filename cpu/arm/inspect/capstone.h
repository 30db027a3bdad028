#pragma once

#include <capstone/capstone.h>

#include <span>
#include <string>

#include "ir/integers.h"

namespace glassbox::arm {

// Capstone's reading of the last of some instructions. Those before it can give it an IT block.
class CapstoneInstruction {
public:
    // Opens `handle`, if it is still zero. The caller closes it.
    CapstoneInstruction(csh& handle, cs_arch architecture, unsigned mode, std::span<const u8> code,
                        u64 address, std::size_t count = 1) {
        if (handle == 0) {
            cs_open(architecture, CS_MODE_LITTLE_ENDIAN, &handle);
            cs_option(handle, CS_OPT_DETAIL, architecture == CS_ARCH_ARM ? CS_OPT_ON : CS_OPT_OFF);
        }
        cs_option(handle, CS_OPT_MODE, mode);
        found_ = cs_disasm(handle, code.data(), code.size(), address, count, &all_);
        last_ = found_ == count ? all_ + count - 1 : nullptr;
    }
    CapstoneInstruction(const CapstoneInstruction&) = delete;
    CapstoneInstruction& operator=(const CapstoneInstruction&) = delete;
    ~CapstoneInstruction() { cs_free(all_, found_); }

    // Null if it is no instruction.
    const cs_insn* get() const { return last_; }
    std::string text() const {
        return std::string{+last_->mnemonic} + (last_->op_str[0] == '\0' ? "" : " ") + +last_->op_str;
    }

private:
    cs_insn* all_ = nullptr;
    std::size_t found_ = 0;
    const cs_insn* last_ = nullptr;
};

}  // namespace glassbox::arm
