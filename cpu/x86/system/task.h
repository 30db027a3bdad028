#pragma once

#include "cpu/x86/system/descriptor.h"

namespace glassbox::x86 {

// JMP; CALL or an interrupt; IRET.
enum class TaskLink : u8 { Replace, Nest, Unnest };

struct TaskSwitch {
    u16 selector;  // Of the new TSS.
    TaskLink link;
    u64 savedIp;  // These two are for the old TSS.
    u32 savedFlags;
    std::optional<u32> errorCode;  // For the new task's stack.
};

// Returns the linear address at which the new task goes on.
u64 switchTask(X86Cpu& cpu, const TaskSwitch& request);

}  // namespace glassbox::x86
