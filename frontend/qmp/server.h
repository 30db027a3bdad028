#pragma once

#include <deque>

#include "emu/io/char_sink.h"
#include "frontend/commands/shell.h"
#include "frontend/qmp/splitter.h"

namespace glassbox::frontend::qmp {

// What the queries tell of a run, beside the machine itself.
struct Facts {
    struct Stream {
        std::string label, filename;
    };

    std::string name, target;  // The second is such as "x86_64".
    u64 ramBytes = 0;
    std::vector<Stream> streams;
    std::string vncHost, vncPort;  // The host is empty without VNC, and a Unix socket has no port.
};

// QEMU's machine protocol. As with the monitor, messages come in while the host has its turn, and wait until
// the run can attend to them.
class Server final : public emu::Peer {
public:
    // One stream, which has one caller after another.
    class Client {
    public:
        explicit Client(emu::CharSink& output) : output_(output) {}

        void greet();
        void take(std::span<const u8> input);

    private:
        friend Server;

        emu::CharSink& output_;
        Splitter splitter_;
        std::deque<Splitter::Message> messages_;
        bool hasNegotiated_ = false;
    };

    explicit Server(Shell& shell) : shell_(shell) {}

    Facts& facts() { return facts_; }
    Client& addClient(emu::CharSink& output) { return clients_.emplace_back(output); }
    // Sends events for what has happened, and answers one message of each client.
    void serve(emu::Debugger& debugger);
    // The run ends with this stop.
    void conclude(emu::Debugger& debugger);

    emu::Nanoseconds prepareToWait(const emu::InputQueue&, std::vector<pollfd>&) override;
    bool mayBringInput() const override;

private:
    std::string answer(Client& client, const Splitter::Message& message, emu::Debugger& debugger);
    void tellChanges(const emu::Debugger& debugger);
    void tellShutdown(const emu::RunStop& stop);
    void broadcast(std::string_view event, std::string_view data = "");

    Shell& shell_;
    Facts facts_;
    std::deque<Client> clients_;
    std::optional<bool> wasRunning_;
    std::optional<u64> stepsAtBoot_;
    bool hasRun_ = false, hasToldShutdown_ = false, isQuitByClient_ = false;
};

}  // namespace glassbox::frontend::qmp
