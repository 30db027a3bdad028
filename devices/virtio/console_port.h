#pragma once

#include "emu/base/state_visitor.h"
#include "emu/io/channel.h"
#include "emu/io/char_sink.h"

namespace glassbox::devices::virtio {

// A port of virtio-serial other than port 0, which is kept for the first console.
struct ConsolePort {
    static constexpr u32 kMostNumber = 30;

    u32 number = 1;
    std::string name;
    bool isConsole = false;
    emu::CharSink* output = nullptr;  // With none, what the guest writes is dropped.

    emu::Channel channel() const { return emu::channel::kVirtioConsole[number]; }
    void visitState(emu::StateVisitor& v) {
        v("number", number)("name", name)("isConsole", isConsole);
        v.require(number >= 1 && number <= kMostNumber);
    }
};

// The far ends of virtio-serial's ports.
struct ConsoleConfig {
    bool hasFirstPort = true;
    bool isTestDevice = false;  // Port 0 leads to the testdev chardev instead of `output`.
    emu::CharSink* output = nullptr;
    std::string firstName;
    std::vector<ConsolePort> furtherPorts;

    void visitState(emu::StateVisitor& v) {
        v("isTestDevice", isTestDevice)("hasFirstPort", hasFirstPort)("firstName", firstName);
        v("furtherPorts", furtherPorts);
    }
};

}  // namespace glassbox::devices::virtio
