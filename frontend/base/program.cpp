#include "frontend/base/program.h"

#include <fmt/core.h>

#include <cstdio>

#include "emu/control/run_stop.h"

namespace glassbox::frontend {

ExitStatus exitStatusOf(const emu::RunStop& stop) {
    if (stop.guestStatus) {
        return static_cast<ExitStatus>(*stop.guestStatus);
    }
    if (stop.hasCrashed) {
        return ExitStatus::GuestCrashed;
    }
    return stop.cause == emu::RunStop::Cause::Departed ? ExitStatus::Departed : ExitStatus::Success;
}

std::string_view version() { return GLASSBOX_VERSION; }
void printVersion() { fmt::print("glassbox {}\n", version()); }

void printDigest(std::uint64_t steps, std::string_view digest) {
    fmt::print(stderr, "digest: steps={} state={}\n", steps, digest);
}

// Unlike fmt::print, fputs does not throw when there is nowhere left to complain to.
void printNotice(std::string_view message) {
    std::fputs(fmt::format("glassbox: {}\n", message).c_str(), stderr);
}

}  // namespace glassbox::frontend
