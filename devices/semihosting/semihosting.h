#pragma once

#include <optional>
#include <string>

#include "devices/bytes.h"
#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/io/char_sink.h"
#include "emu/processor/memory_view.h"

namespace glassbox::devices {

// "Semihosting for AArch32 and AArch64" 2.0: output, time, the command line and exit.
// The host's files and commands are out of reach, and there is no input.
class Semihosting final : public emu::Device {
public:
    static constexpr u64 kMostBytesPerCall = 1 << 20;
    struct Wiring {
        emu::CharSink& console;  // For SYS_WRITEC and SYS_WRITE0.
        emu::CharSink& output;   // For the file ":tt", as is the next.
        emu::CharSink& errors;
        std::string commandLine;
        std::function<u64()> unixTime;
        std::function<void(u8 status)> exit;
        std::function<void()> afterWork;  // A call may take the host far longer than a step.
        std::optional<u64> ramEnd;        // Without it, the heap and the stack are reported as unknown.
    };

    Semihosting(const emu::Clock& clock, std::function<emu::MemoryView()> memory, Wiring wiring)
        : clock_(clock), memory_(std::move(memory)), wiring_(std::move(wiring)) {}

    // Takes w0, x1 and the size of the caller's registers, and returns the new x0.
    u64 call(u32 operation, u64 parameter, unsigned fieldBytes);

    // Where the RAM begins that the loader has left for a heap and a stack.
    void setFreeRam(u64 address) { freeRam_ = address; }

    void reset() override { errorNumber_ = featurePosition_ = 0; }
    void visitState(emu::StateVisitor& v) override {
        v("errorNumber", errorNumber_)("featurePosition", featurePosition_);
        if (wiring_.ramEnd) {
            v("freeRam", freeRam_);
        }
    }

private:
    // Each throws the errno of a failure.
    u64 perform(u32 operation, u64 parameter);
    u8 exitStatus(u32 operation, u64 parameter) const;
    u64 field(u64 block, unsigned index) const;
    std::vector<u8> load(u64 address, u64 bytes) const;
    void store(u64 address, std::span<const u8> bytes) const;
    u64 handleIn(u64 block) const;
    u64 open(u64 block);
    void writeString(u64 address);
    u64 writeFile(u64 block);
    u64 readFile(u64 block);
    void requireFeatureFile(u64 block) const;
    void giveCommandLine(u64 block) const;
    Bytes heapInfo() const;

    const emu::Clock& clock_;
    std::function<emu::MemoryView()> memory_;  // As the calling CPU sees it.
    Wiring wiring_;
    u64 fieldBytes_ = 0;  // Of the call in progress.
    u64 errorNumber_ = 0, featurePosition_ = 0;
    u64 freeRam_ = 0;
};

}  // namespace glassbox::devices
