#pragma once

#include "emu/host/host.h"
#include "frontend/cli/run_options.h"

namespace glassbox::cli {

// Opens the guest's outputs other than the serial port. Those that go to one standard stream share it, and
// so keep their order.
class Consoles {
public:
    // Puts them into the options' BoardConfig, each watched by the referee. Throws InputError.
    Consoles(RunOptions& options, emu::CharStream& serial, emu::Host& host, emu::Referee& referee);

private:
    emu::CharSink* open(std::string_view role, const emu::StreamSpec& spec);

    emu::Host& host_;
    emu::Referee& referee_;
    emu::CharStream* standardOutput_;
    emu::CharStream* standardError_ = nullptr;
    std::vector<std::unique_ptr<emu::CharStream>> streams_;
};

}  // namespace glassbox::cli
