#include "frontend/session/consoles.h"

#include <fmt/core.h>

#include "devices/semihosting/console_input.h"
#include "frontend/session/escape_keys.h"

namespace glassbox::frontend {

using Kind = emu::StreamSpec::Kind;

namespace {

// As QMP's query-chardev does.
std::string describe(const emu::StreamSpec& spec, const emu::CharStream& stream) {
    const std::string_view family = spec.endpoint.path.empty() ? "tcp" : "unix";
    switch (spec.kind) {
        case Kind::Null: return "null";
        case Kind::File: return "file";
        case Kind::Pipe: return "pipe";
        case Kind::Pty: return "pty:" + stream.address();
        case Kind::Client: return fmt::format("{}:{}", family, spec.endpoint.name());
        case Kind::Server: return fmt::format("{}:{},server=on", family, stream.address());
        default: return "stdio";
    }
}

}  // namespace

Consoles::Consoles(RunOptions& options, emu::Host& host, Monitor& monitor, qmp::Server& qmp,
                   const Watch& watch)
    : host_(host), monitor_(monitor), qmp_(qmp), claims_(options.config.media->claims()) {
    devices::BoardConfig& config = options.config;
    serial_ = options.ownSerial != nullptr ? options.ownSerial
                                           : &open({"serial0", emu::channel::kSerial[0]}, options.serial);
    for (const Chardev& chardev : options.furtherSerials) {
        const std::size_t index = config.furtherSerialPorts.size() + 1;
        config.furtherSerialPorts.push_back(
            &watch(open({fmt::format("serial{}", index), emu::channel::kSerial[index]}, chardev)));
    }
    if (config.virtioSerial) {
        config.virtioSerial->output =
            &watch(open({"chardev", emu::channel::kVirtioConsole}, options.virtioConsole));
        auto& ports = config.virtioSerial->furtherPorts;
        options.furtherVirtioPorts.resize(ports.size());  // Those of a stored machine may lead nowhere.
        for (std::size_t index = 0; index < ports.size(); ++index) {
            ports[index].output =
                &watch(open({"chardev", ports[index].channel()}, options.furtherVirtioPorts[index]));
        }
    }
    if (config.semihosting && config.revision >= 3) {
        joinSemihostingInput(options);
    }
    if (options.monitor) {
        open({.label = "monitor", .isMonitor = true}, *options.monitor);
    }
    for (const Chardev& chardev : options.qmp) {
        open({.label = "qmp", .isQmp = true}, chardev);
    }
    if (options.debugConsole) {
        config.debugConsole = &watch(open({"debugcon"}, *options.debugConsole));
    }
    if (config.semihosting) {
        config.semihosting->console = &watch(open({"chardev"}, options.semihostingConsole));
        config.semihosting->output = &watch(open({}, {{Kind::Stdout}}));
        config.semihosting->errors = &watch(open({}, {{Kind::Stderr}}));
    }
}

// It comes from the serial port's stream, from its own chardev, or else from standard input if that is free.
void Consoles::joinSemihostingInput(RunOptions& options) {
    const auto isStdio = [](const Chardev& chardev) { return chardev.stream.kind == Kind::Stdio; };
    const emu::CharStream* stream = nullptr;
    if (options.config.semihostingReadsSerial) {
        if (options.face != Face::Plain) {
            return;  // More can always be typed.
        }
        stream = opened_.front().stream.get();
    } else if (options.semihostingConsole.stream.kind != Kind::Stderr) {
        stream =
            &open({"chardev", devices::semihosting::ConsoleInput::kOwnChannel}, options.semihostingConsole);
    } else if (std::ranges::any_of(opened_, isStdio, &Opened::chardev) ||
               (options.monitor && isStdio(*options.monitor))) {
        stream = &open({}, {});
    }
    host_.addPeer(semihostingInput_.emplace(host_, stream));
    options.config.semihosting->requestInput = [this] { semihostingInput_->request(); };
}

emu::CharStream& Consoles::open(const User& user, Chardev chardev) {
    emu::StreamSpec& spec = chardev.stream;
    for (const Opened& other : opened_) {
        const bool isShared = (!chardev.id.empty() && chardev.id == other.chardev.id) ||
                              (chardev.isOnTerminal() && other.chardev.isOnTerminal()) ||
                              (spec.kind == Kind::Stderr && other.chardev.stream.kind == Kind::Stderr);
        if (isShared && (user.isQmp || other.isQmp)) {
            throw emu::InputError(
                fmt::format("QMP cannot share its stream with {}", user.isQmp ? other.label : "more"));
        }
        if (isShared && user.isMonitor && !other.chardev.hasEscapes) {
            throw emu::InputError(
                fmt::format("the monitor and {} cannot both have that input; use -serial mon:stdio or mux=on",
                            other.label));
        }
        if (isShared) {
            return *other.stream;
        }
    }
    if (spec.kind == Kind::Stdio && !user.channel && !user.isMonitor && !user.isQmp) {
        spec.kind = Kind::Stdout;
    }
    const std::string role = user.label.substr(0, user.label.find_first_of("0123")) + " file";
    if (spec.kind == Kind::File) {
        claims_.add(emu::FileClaims::Use::Stream, role, spec.path);
    }
    emu::CharStream& stream = *opened_
                                   .emplace_back(Opened{chardev.id.empty() ? user.label : chardev.id, chardev,
                                                        emu::openStream(role, spec), user.isQmp})
                                   .stream;
    emu::Host::Line line{&stream, user.channel};
    if (user.isQmp) {
        qmp::Server::Client& client = qmp_.addClient(stream);
        line.filter = [&client](const std::vector<u8>& input) { client.take(input); };
        stream.onCaller([&client] { client.greet(); });
    } else if (chardev.hasEscapes || user.isMonitor) {
        const auto keys = std::make_shared<EscapeKeys>(stream, monitor_, chardev.hasEscapes, user.isMonitor);
        line.filter = [keys](std::vector<u8>& input) { (*keys)(input); };
        stream.onCaller([keys] { keys->greet(); });
    }
    host_.addLine(std::move(line));
    return stream;
}

void Consoles::begin() {
    for (const Opened& each : opened_) {
        each.stream->begin();
        if (!each.label.empty()) {
            qmp_.facts().streams.push_back({each.label, describe(each.chardev.stream, *each.stream)});
        }
        if (each.chardev.stream.kind == Kind::Pty) {  // Scripts read this, in QEMU's words.
            fmt::print("char device redirected to {} (label {})\n", each.stream->address(), each.label);
            std::fflush(stdout);
        } else if (each.chardev.awaitsCaller || each.chardev.stream.endpoint.port == "0") {
            printNotice(fmt::format("{} {} on {}", each.label,
                                    each.chardev.awaitsCaller ? "waits for a connection" : "listens",
                                    each.stream->address()));
        }
        if (each.chardev.awaitsCaller) {
            each.stream->awaitCaller();
        }
    }
}

}  // namespace glassbox::frontend
