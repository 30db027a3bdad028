// Core: making machines, and their devices.

#include "frontend/api/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "devices/boards/bare.h"
#include "devices/bytes.h"

namespace glassbox {

std::string_view api::nameOf(Isa isa) { return devices::BareBoard::kIsas.at(static_cast<unsigned>(isa)); }

class Machine::Core::Device final : public emu::BusTarget {
public:
    Device(Core& core, std::function<u64(u64, unsigned)> onRead,
           std::function<void(u64, unsigned, u64)> onWrite)
        : core_(core), onRead_(std::move(onRead)), onWrite_(std::move(onWrite)) {}

    // When the machine goes through its past again, it gets the same answers, and the callbacks hear nothing.
    u64 read(u64 offset, unsigned bytes) override {
        const std::vector<u8> reply = core_.machine_->inputs().ask([&] {
            u64 value = 0;
            core_.callWithinInstruction(Callback::OfDevice,
                                        [&] { value = onRead_ ? onRead_(offset, bytes) : 0; });
            return devices::Bytes{}.le(sizeof value, value);
        });
        return reply.size() == sizeof(u64) ? devices::littleEndian(reply, 0, bytes) : 0;
    }
    void write(u64 offset, unsigned bytes, u64 value) override {
        core_.machine_->inputs().ask([&] {
            if (onWrite_) {
                core_.callWithinInstruction(Callback::OfDevice, [&] { onWrite_(offset, bytes, value); });
            }
            return std::vector<u8>{};
        });
    }
    u64 peek(u64, unsigned) override { return 0; }

private:
    Core& core_;
    std::function<u64(u64, unsigned)> onRead_;
    std::function<void(u64, unsigned, u64)> onWrite_;
};

Machine::Core::Core(Isa isa, u64 ramBytes, Engine engine, bool isEmpty)
    : description_(fmt::format("{} {} {}", api::nameOf(isa), ramBytes, isEmpty)),
      hasHandlers_(isa == Isa::X86_16) {
    if (ramBytes == 0 || ramBytes % ir::kPageSize != 0 || ramBytes > devices::BareBoard::kMostFlatBytes) {
        throw Error(fmt::format("RAM must be a multiple of 4 KiB, up to {} GiB",
                                devices::BareBoard::kMostFlatBytes >> 30));
    }
    if (isEmpty && isa == Isa::X86_16) {
        throw Error("real mode has no paging, so nothing can be mapped; use a bare machine");
    }
    BareParts& parts = bare_.emplace(static_cast<emu::Outside&>(*this));
    const auto activateMap = [&parts] {
        if (parts.userMap) {
            parts.userMap->activate();
        }
    };
    const u64 bytes = isEmpty ? devices::UserMap::poolBytesFor(ramBytes) : ramBytes;
    const bool usesJit = engine == Engine::Jit && emu::hostSupportsJit();
    parts.machine =
        devices::BareBoard{.isa = api::nameOf(isa), .load = activateMap, .flatBytes = bytes}.build(
            {.engine = usesJit ? emu::Engine::Jit : emu::Engine::Interpreter});
    machine_ = parts.machine.get();
    if (isEmpty) {
        parts.userMap.emplace(*machine_, bytes, isa == Isa::A64 || isa == Isa::X86_64,
                              std::bind_front(&Core::writeMemory, this, Space::Physical));
    }
    machine_->boot();
    parts.journal.attach(*machine_);
    parts.symbols.attach(*machine_);
    journal_ = &parts.journal;
    history_ = &parts.history;
    rewinder_ = &parts.rewinder;
    wire();
}

Machine::Core::Core(const std::vector<std::string>& flags, std::function<void(u8)> onSerial)
    : description_(fmt::format("{}", fmt::join(flags, "\n"))), onSerial_(std::move(onSerial)) {
    constexpr std::chrono::milliseconds kPatience{20};  // So that a wait for input has slices too.
    std::vector<std::string_view> words{"-display", "none", "-serial", "null", "-icount", "sleep=off"};
    words.insert(words.end(), flags.begin(), flags.end());
    std::optional<frontend::RunOptions> options =
        frontend::parseRunOptions(words, {}, frontend::Face::Library);
    if (!options) {
        throw Error("the flags describe no machine");
    }
    options->ownSerial = this;
    machine_ = &session_.emplace(std::move(*options)).machine();
    session_->host().setPatience(kPatience);
    journal_ = session_->archivist().journal();
    history_ = session_->archivist().history();
    rewinder_ = &session_->archivist().rewinder();
    wire();
}

void Machine::Core::wire() {
    control_.emplace(*machine_, *journal_, kRules, journal_);
    for (const std::unique_ptr<emu::Cpu>& cpu : machine_->cpus()) {
        cpu->exceptions().listen([this](const emu::ExceptionRecord& record) {
            if (isDriven_ && journal_->isPast()) {
                return;
            }
            const auto isInterested = [](const auto& entry) { return entry.second->onException != nullptr; };
            if (!hasHandlers_ || std::ranges::any_of(listeners_, isInterested)) {
                raised_.push_back(record);
                machine_->endSlice();
            }
            if (hasHandlers_ && record.wasDelivered) {
                noteJump(record.handler);
            }
        });
    }
}

emu::Machine& Machine::Core::machine() {
    if (callback_ == Callback::Looking) {
        throw Error("this callback may only look at the machine, or stop it");
    }
    return machineToLookAt();
}

emu::Machine& Machine::Core::machineToLookAt() {
    if (callback_ == Callback::OfDevice) {
        throw Error("a device's callback may call only stop()");
    }
    return *machine_;
}

const devices::UserMap& Machine::Core::userMap() {
    machine();
    return bare_ && bare_->userMap ? *bare_->userMap
                                   : throw Error("only a machine that was made empty can map memory");
}

frontend::Archivist& Machine::Core::archivist() {
    if (machine().isWithinInstruction()) {
        throw Error("a machine cannot be saved in the middle of an instruction");
    }
    return session_ && devices_.empty()
               ? session_->archivist()
               : throw Error("only a board with no added device can be saved in a file");
}

void Machine::Core::rethrow() {
    if (thrown_) {
        std::rethrow_exception(std::exchange(thrown_, nullptr));
    }
}

void Machine::Core::put(u8 byte) {
    if (onSerial_) {
        callWithinInstruction(Callback::OfDevice, [&] { onSerial_(byte); });
    }
}

void Machine::Core::addDevice(u64 address, u64 bytes, std::function<u64(u64, unsigned)> onRead,
                              std::function<void(u64, unsigned, u64)> onWrite) {
    emu::Bus& bus = machine().bus();
    if (bytes == 0 || (address | bytes) % ir::kPageSize != 0 || address + bytes < address) {
        throw Error("a device must cover whole pages of 4 KiB");
    }
    if (history_->hasBegun()) {
        throw Error("devices must be added before history is kept");
    }
    if (bare_ && bare_->userMap) {
        constexpr u64 kFirstPhysical = 2 * devices::BareBoard::kMostFlatBytes;
        if (bytes > kFirstPhysical - deviceBytes_) {
            throw Error(fmt::format("devices may cover {} GiB in all", kFirstPhysical >> 30));
        }
        userMap().mapDevice(address, bytes, kFirstPhysical + deviceBytes_);
        address = kFirstPhysical + std::exchange(deviceBytes_, deviceBytes_ + bytes);
    }
    devices_.push_back(std::make_unique<Device>(*this, std::move(onRead), std::move(onWrite)));
    bus.place(bus.addWindow(emu::Bus::Layer::Over), {address, bytes, devices_.back().get()});
}

}  // namespace glassbox
