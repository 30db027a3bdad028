#pragma once

#include "frontend/options/run_options.h"
#include "frontend/qmp/server.h"
#include "frontend/session/monitor.h"
#include "frontend/session/semihosting_input.h"

namespace glassbox::frontend {

// Opens the far ends of the guest's ports and of the monitor. Users of one -chardev or of one standard stream
// share it, and so keep their order. Its input goes to the first that can take any.
class Consoles {
public:
    // Gives what the machine is to write to in place of a stream.
    using Watch = std::function<emu::CharSink&(emu::CharSink&)>;

    // Puts them into the options' BoardConfig. Throws InputError.
    Consoles(RunOptions& options, emu::Host& host, Monitor& monitor, qmp::Server& qmp, const Watch& watch);

    // The first serial port's, which is not watched.
    emu::CharSink& serial() { return *serial_; }
    // Says where the terminals and servers are, and waits for those callers that must be there at the start.
    void begin();

private:
    struct Opened {
        std::string label;
        Chardev chardev;
        std::unique_ptr<emu::CharStream> stream;
        bool isQmp;
    };
    struct User {
        std::string label;
        std::optional<emu::Channel> channel;
        bool isMonitor = false, isQmp = false;
    };

    emu::CharStream& open(const User& user, Chardev chardev);
    void joinSemihostingInput(RunOptions& options);

    emu::Host& host_;
    Monitor& monitor_;
    qmp::Server& qmp_;
    emu::FileClaims& claims_;
    std::vector<Opened> opened_;
    emu::CharSink* serial_ = nullptr;
    std::optional<SemihostingInput> semihostingInput_;
};

}  // namespace glassbox::frontend
