#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace glassbox::emu {
struct RunStop;
}

// What every command of the program shares.
namespace glassbox::frontend {

// Odd values are the guest's, through a test device. With semihosting it may choose any.
enum class ExitStatus : int {
    Success = 0,
    TestsFailed = 1,
    BadInput = 2,
    GuestCrashed = 4,
    GuestFailed = 6,
    Departed = 8,
    InternalError = 70,
    TimedOut = 124,
};

using Arguments = std::span<const std::string_view>;

// For a run that has come to this stop, unless --pass-on and its kin have another verdict.
ExitStatus exitStatusOf(const emu::RunStop& stop);

std::string_view version();
void printVersion();
void printDigest(std::uint64_t steps, std::string_view digest);
// One line on standard error.
void printNotice(std::string_view message);
inline constexpr std::string_view kNoJitNotice = "the JIT needs an x86-64-v3 host; using the interpreter";

}  // namespace glassbox::frontend
