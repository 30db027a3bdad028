#include "frontend/session/reporter.h"

#include <fmt/core.h>

#include <utility>

#include "emu/debug/views.h"
#include "frontend/base/program.h"

namespace glassbox::frontend {

Reporter::Reporter(emu::Machine& machine, emu::Host& host, emu::SymbolSource symbols, bool failsOnWarning)
    : machine_(machine), host_(host), symbols_(std::move(symbols)), failsOnWarning_(failsOnWarning) {
    machine.executor().warnings().listen([this](const emu::Warning&) { noteWarning(); });
    machine.executor().warnings().setFilter(std::bind_front(&Reporter::counts, this));
    machine.onHaltForGood([this] { noteHalt(); });
    machine.onAnnouncement([this](std::string_view text) {
        host_.flush();
        printNotice(text);
    });
}

// Firmware scans and copies unused memory. A user who has given symbols wants to hear of that code alone.
bool Reporter::counts(const emu::Warning& warning) const {
    return warning.kind != emu::Warning::Kind::UnwrittenRam || symbols_().all().empty() ||
           symbols_().containing(warning.use.pc) != nullptr;
}

// The slice ends, or a guest that goes idle would keep the warning waiting.
void Reporter::noteWarning() {
    if (isOver_ || machine_.fate() || printed_ == machine_.executor().warnings().all().size()) {
        return;
    }
    if (failsOnWarning_) {
        machine_.dismiss(static_cast<u8>(ExitStatus::GuestFailed));
    } else {
        machine_.endSlice();
    }
}

void Reporter::noteHalt() {
    machine_.executor().settleWarnings(machine_.steps(), true);
    printWarnings();
    host_.flush();
    printStall("the guest has halted for good");
}

void Reporter::printWarnings() {
    const std::vector<emu::Warning>& warnings = machine_.executor().warnings().all();
    while (printed_ < warnings.size()) {
        if (!isOver_) {
            host_.flush();
        }
        printNotice("warning: " + emu::warningText(machine_, symbols_(), warnings[printed_++]));
        if (printed_ == emu::WarningLog::kMostKept) {
            printNotice("further warnings are left out");
        }
    }
}

bool Reporter::conclude() {
    isOver_ = true;
    machine_.executor().settleWarnings(machine_.steps(), true);
    printWarnings();
    return failsOnWarning_ && printed_ != 0;
}

void Reporter::printStall(std::string_view headline) {
    if (std::exchange(stepOfStall_, machine_.steps()) == machine_.steps()) {
        return printNotice(headline);
    }
    std::string report = fmt::format("{}\n{}", headline, emu::stallReport(machine_, symbols_()));
    report.pop_back();
    printNotice(report);
}

}  // namespace glassbox::frontend
