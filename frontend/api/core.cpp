// Core: making machines, and their devices. Runs are in core_run.cpp.

#include "frontend/api/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "devices/boards/bare.h"

namespace glassbox {

std::string_view api::nameOf(Isa isa) { return devices::BareBoard::kIsas.at(static_cast<unsigned>(isa)); }

class Machine::Core::Device final : public emu::BusTarget {
public:
    Device(Core& core, std::function<u64(u64, unsigned)> onRead,
           std::function<void(u64, unsigned, u64)> onWrite)
        : core_(core), onRead_(std::move(onRead)), onWrite_(std::move(onWrite)) {}

    u64 read(u64 offset, unsigned bytes) override {
        u64 value = 0;
        core_.callWithinInstruction([&] { value = onRead_ ? onRead_(offset, bytes) : 0; });
        return value;
    }
    void write(u64 offset, unsigned bytes, u64 value) override {
        if (onWrite_) {
            core_.callWithinInstruction([&] { onWrite_(offset, bytes, value); });
        }
    }
    u64 peek(u64, unsigned) override { return 0; }

private:
    Core& core_;
    std::function<u64(u64, unsigned)> onRead_;
    std::function<void(u64, unsigned, u64)> onWrite_;
};

Machine::Core::Core(Isa isa, u64 ramBytes, Engine engine)
    : description_(fmt::format("{} {}", api::nameOf(isa), ramBytes)), hasHandlers_(isa == Isa::X86_16) {
    if (ramBytes == 0 || ramBytes % ir::kPageSize != 0 || ramBytes > devices::BareBoard::kMostFlatBytes) {
        throw Error(fmt::format("RAM must be a multiple of 4 KiB, up to {} GiB",
                                devices::BareBoard::kMostFlatBytes >> 30));
    }
    const bool usesJit = engine == Engine::Jit && emu::hostSupportsJit();
    bare_ = devices::BareBoard{.isa = api::nameOf(isa), .load = [] {}, .flatBytes = ramBytes}.build(
        {.engine = usesJit ? emu::Engine::Jit : emu::Engine::Interpreter});
    machine_ = bare_.get();
    machine_->boot();
    control_.emplace(*machine_, static_cast<emu::Outside&>(*this), kRules);
    listenForExceptions();
}

Machine::Core::Core(const std::vector<std::string>& flags, std::function<void(u8)> onSerial)
    : description_(fmt::format("{}", fmt::join(flags, "\n"))), onSerial_(std::move(onSerial)) {
    std::vector<std::string_view> words{"-display", "none", "-serial", "null", "-icount", "sleep=off"};
    words.insert(words.end(), flags.begin(), flags.end());
    std::optional<frontend::RunOptions> options =
        frontend::parseRunOptions(words, {}, frontend::Face::Library);
    if (!options) {
        throw Error("the flags describe no machine");
    }
    options->ownSerial = this;
    machine_ = &session_.emplace(std::move(*options)).machine();
    control_.emplace(*machine_, session_->host(), kRules);
    listenForExceptions();
}

void Machine::Core::listenForExceptions() {
    for (const std::unique_ptr<emu::Cpu>& cpu : machine_->cpus()) {
        cpu->exceptions().listen([this](const emu::ExceptionRecord& record) {
            const auto isInterested = [](const auto& entry) { return entry.second->onException != nullptr; };
            if (!hasHandlers_ || std::ranges::any_of(listeners_, isInterested)) {
                raised_.push_back(record);
                machine_->endSlice();
            }
        });
    }
}

emu::Machine& Machine::Core::machine() {
    if (isWithinInstruction_) {
        throw Error("a device's callback may call only stop()");
    }
    return *machine_;
}

api::PageKeeper& Machine::Core::pages() {
    if (session_ && session_->options().config.hasWritableDrive()) {
        throw Error("a snapshot in memory cannot hold a disk; give it readonly=on");
    }
    return pages_ ? *pages_ : pages_.emplace(machine());
}

// What it throws waits until the instruction has ended.
void Machine::Core::callWithinInstruction(const std::function<void()>& callback) {
    isWithinInstruction_ = true;
    try {
        callback();
    } catch (...) {
        thrown_ = thrown_ ? thrown_ : std::current_exception();
        machine_->endSlice();
    }
    isWithinInstruction_ = false;
}

void Machine::Core::put(u8 byte) {
    if (onSerial_) {
        callWithinInstruction([&] { onSerial_(byte); });
    }
}

void Machine::Core::addDevice(u64 address, u64 bytes, std::function<u64(u64, unsigned)> onRead,
                              std::function<void(u64, unsigned, u64)> onWrite) {
    emu::Bus& bus = machine().bus();
    if (bytes == 0 || (address | bytes) % ir::kPageSize != 0 || address + bytes < address) {
        throw Error("a device must cover whole pages of 4 KiB");
    }
    devices_.push_back(std::make_unique<Device>(*this, std::move(onRead), std::move(onWrite)));
    bus.place(bus.addWindow(emu::Bus::Layer::Over), {address, bytes, devices_.back().get()});
}

}  // namespace glassbox
