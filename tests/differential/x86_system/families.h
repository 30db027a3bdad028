#pragma once

#include <span>
#include <string_view>

#include "tests/differential/x86_system/world.h"

namespace glassbox::x86::system_fuzz {

struct Family {
    enum class Modes : u8 { Any, MostlyWithDescriptors, MostlyLegacyProtected };

    std::string_view name;
    void (*add)(World&);
    Modes modes = Modes::Any;
    bool favoursKernel = false;
    Odds odds;

    Case make(u64 seed) const;
};

std::span<const Family> families();

// transfers.cpp
void farBranch(World& w);
void callGate(World& w);
void farReturn(World& w);
void interruptReturn(World& w);
void softwareInterrupt(World& w);
void exception(World& w);
void externalEvent(World& w);
void taskSwitch(World& w);
void systemCall(World& w);

// controls.cpp
void controlRegister(World& w);
void debugRegister(World& w);
void modelSpecificRegister(World& w);
void flagsAndPrivilege(World& w);
void port(World& w);

}  // namespace glassbox::x86::system_fuzz
