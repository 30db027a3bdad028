#pragma once

#include "emu/host/host.h"
#include "frontend/cli/run_options.h"

namespace glassbox::cli {

// Opens the guest's outputs other than the serial port. Those that go to one standard stream share it, and
// so keep their order.
class Consoles {
public:
    // Gives what the machine is to write to in place of a stream.
    using Watch = std::function<emu::CharSink&(emu::CharSink&)>;

    // Puts them into the options' BoardConfig. Throws InputError.
    Consoles(RunOptions& options, emu::CharStream& serial, emu::Host& host, Watch watch);

private:
    emu::CharSink* open(std::string_view role, const emu::StreamSpec& spec);

    emu::Host& host_;
    Watch watch_;
    emu::CharStream* standardOutput_;
    emu::CharStream* standardError_ = nullptr;
    std::vector<std::unique_ptr<emu::CharStream>> streams_;
};

}  // namespace glassbox::cli
