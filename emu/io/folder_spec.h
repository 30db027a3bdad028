#pragma once

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

// A folder of the host that is shared with the guest.
struct FolderSpec {
    // What becomes of the owner that the guest gives a file: the host is asked and may refuse, its refusal is
    // an error, or it goes into extended attributes along with the mode.
    enum class Security : u8 { None, Passthrough, Mapped };

    std::string path;
    Security security = Security::None;
    bool isReadOnly = false;

    void visitState(StateVisitor& v) { v("path", path)("security", security)("isReadOnly", isReadOnly); }
};

}  // namespace glassbox::emu
