#pragma once

#include <set>

#include "emu/io/keys.h"

namespace glassbox::frontend::vnc {

// Turns a viewer's keys into scan codes. A key that a PC lacks gives none.
class Keyboard {
public:
    // An X keysym says which character is meant, and is looked up on a US keyboard.
    std::vector<u8> takeSymbol(u32 symbol, bool isDown);
    std::vector<u8> takeLinuxKey(u32 code, bool isDown);
    // For when the viewers have gone.
    std::vector<u8> releaseAll();

private:
    std::vector<u8> strike(const emu::Key& key, bool isDown);

    std::set<const emu::Key*> held_;
    bool hasCapsLock_ = false;
};

}  // namespace glassbox::frontend::vnc
