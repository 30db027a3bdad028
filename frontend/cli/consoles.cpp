#include "frontend/cli/consoles.h"

namespace glassbox::cli {

using Kind = emu::StreamSpec::Kind;

Consoles::Consoles(RunOptions& options, emu::CharStream& serial, emu::Host& host, Watch watch)
    : host_(host), watch_(std::move(watch)), standardOutput_(options.serial.isStdio() ? &serial : nullptr) {
    devices::BoardConfig& config = options.config;
    if (options.debugConsole) {
        config.debugConsole = open("debugcon file", *options.debugConsole);
    }
    if (config.virtioSerial) {
        config.virtioSerial->output = open("chardev file", options.virtioConsole);
    }
    if (config.semihosting) {
        config.semihosting->console = open("chardev file", options.semihostingConsole);
        config.semihosting->output = open("", {Kind::Stdout});
        config.semihosting->errors = open("", {Kind::Stderr});
    }
}

emu::CharSink* Consoles::open(std::string_view role, const emu::StreamSpec& spec) {
    emu::CharStream* own = nullptr;
    emu::CharStream*& stream =
        spec.usesStdout() ? standardOutput_ : (spec.kind == Kind::Stderr ? standardError_ : own);
    if (stream == nullptr) {
        stream = streams_.emplace_back(emu::openStream(role, spec)).get();
        host_.addOutput(*stream);
    }
    return &watch_(*stream);
}

}  // namespace glassbox::cli
