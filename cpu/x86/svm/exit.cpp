#include "cpu/x86/svm/exit.h"

#include <fmt/core.h>

namespace glassbox::x86::svm {

std::string nameOf(ExitCode code) {
    const auto number = static_cast<unsigned>(code);
    switch (code) {
#define EXIT(name, text, value) \
    case ExitCode::name:        \
        return "VMEXIT_" text;
#include "cpu/x86/svm/exits.inc"
#undef EXIT
        default: break;
    }
    if (code >= ExitCode::Exception) {
        return fmt::format("VMEXIT_EXCP{}", number - static_cast<unsigned>(ExitCode::Exception));
    }
    return fmt::format("VMEXIT_{}{}_{}", code < ExitCode::DebugRead ? "CR" : "DR", number % 16,
                       bitSet(number, 4) ? "WRITE" : "READ");
}

emu::Reason reasonOf(const Exit& exit) {
    switch (exit.code) {
        case ExitCode::Port:
            return {"the I/O permission map intercepts the {3} port {0:#x}",
                    {bitField(exit.info1, 16, 16)},
                    bitSet(exit.info1, 0) ? "read of" : "write to"};
        case ExitCode::TaskSwitch: return {"the VMCB intercepts the switch to the task {:#x}", {exit.info1}};
        case ExitCode::Shutdown: return {"the guest had a triple fault, and the VMCB intercepts that"};
        case ExitCode::Intr:
        case ExitCode::Nmi:
        case ExitCode::Smi:
        case ExitCode::Init:
        case ExitCode::VirtualInterrupt: return {"it became due, and the VMCB intercepts it"};
        default: return {"the VMCB intercepts the instruction"};
    }
}

}  // namespace glassbox::x86::svm
