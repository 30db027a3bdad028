#pragma once

#include <map>

#include "emu/host/char_stream.h"

namespace glassbox::frontend {

// The far end of a serial port, of a console or of the monitor.
struct Chardev {
    emu::StreamSpec stream;
    std::string id;           // That of a -chardev. Its users share one stream, as do all of stdio.
    bool hasEscapes = false;  // Ctrl-A starts a command to the emulator, or leads to the monitor.
    bool awaitsCaller = false;
    bool isTestDevice = false, isMouse = false;  // These are parts of the machine, and no streams.

    bool isNull() const { return stream.kind == emu::StreamSpec::Kind::Null; }
    bool isOnTerminal() const { return stream.usesStdout(); }
};

// Gathers -chardev. All here throws InputError with the cause alone.
class ChardevList {
public:
    void add(std::string_view properties);
    bool isEmpty() const { return chardevs_.empty(); }
    const Chardev& find(const std::string& id) const;
    // The same, for a user that the backends testdev and msmouse cannot serve.
    const Chardev& findStream(const std::string& id) const;
    // Looks up what parseChardev() has made of chardev:ID.
    void resolve(Chardev& chardev) const;
    static void printBackends();

private:
    std::map<std::string, Chardev> chardevs_;
};

// The short form that -serial takes.
Chardev parseChardev(std::string_view text);
// What -gdb takes.
emu::Endpoint parseGdbAddress(std::string_view text);

}  // namespace glassbox::frontend
