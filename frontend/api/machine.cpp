// Machine: all but what comes from the debugger, which is in machine_debug.cpp.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "devices/boards/bare.h"
#include "emu/code/byte_lifter.h"
#include "emu/debug/text.h"
#include "emu/machine/digest.h"
#include "emu/processor/memory_view.h"
#include "frontend/api/core.h"

namespace glassbox {

namespace {

using Space = emu::MemoryView::Space;

emu::RegisterAlias findRegister(const emu::Cpu& cpu, std::string_view name) {
    const std::optional<unsigned> index = cpu.findRegister(name);
    // `sp` is another register while a 64-bit Arm CPU runs 32-bit code.
    if (!index || name == "sp") {
        const std::vector<emu::RegisterAlias> aliases = cpu.inspector().registerAliases();
        if (const auto found = std::ranges::find(aliases, name, &emu::RegisterAlias::name);
            found != aliases.end()) {
            return *found;
        }
    }
    return index ? emu::RegisterAlias{{}, *index, cpu.registers()[*index].bits}
                 : throw Error(fmt::format("there is no register {}", emu::quote(name)));
}

ir::Bits readRegister(const emu::Cpu& cpu, const emu::RegisterAlias& part) {
    const ir::Bits whole = cpu.readRegister(part.index);
    return part.bits <= 64 ? ir::Bits{bitField(whole.low(), part.low, part.bits)} : whole;
}

void writeRegister(Machine::Core& core, std::string_view name, ir::Bits value) {
    const emu::Cpu& cpu = core.machine().cpu();
    const emu::RegisterAlias part = findRegister(cpu, name);
    if (value != value.truncated(part.bits)) {
        throw Error(fmt::format("the value for {} has more than {} bits", emu::quote(name), part.bits));
    }
    if (part.bits < 64) {
        const u64 others = cpu.readRegister(part.index).low() & ~(lowMask(part.bits) << part.low);
        value = ir::Bits{others | value.low() << part.low};
    }
    core.writeRegister(part.index, value);
}

void readMemory(emu::Machine& machine, Space space, u64 address, std::span<u8> into) {
    const std::size_t count =
        emu::MemoryView{machine.bus(), machine.cpu().inspector(), space}.read(address, into);
    if (count != into.size()) {
        throw Error(fmt::format("there is no memory at {:#x}", address + count));
    }
}

devices::UserMap::Rights rightsOf(Rights rights) {
    const auto has = [&](Rights one) {
        return (static_cast<unsigned>(rights) & static_cast<unsigned>(one)) != 0;
    };
    return {has(Rights::Read), has(Rights::Write), has(Rights::Execute)};
}

template <typename Callback>
Callback required(Callback callback) {
    return callback ? std::move(callback) : throw Error("a hook needs a callback");
}

}  // namespace

Machine::Machine(std::unique_ptr<Core> core) : core_(std::move(core)) {}
Machine::Machine(Machine&&) noexcept = default;
Machine& Machine::operator=(Machine&&) noexcept = default;
Machine::~Machine() = default;

Machine Machine::bare(Isa isa, u64 ramBytes, Engine engine) {
    return api::guarded([&] { return Machine{std::make_unique<Core>(isa, ramBytes, engine, false)}; });
}

Machine Machine::empty(Isa isa, u64 mostBytes, Engine engine) {
    return api::guarded([&] { return Machine{std::make_unique<Core>(isa, mostBytes, engine, true)}; });
}

Machine Machine::board(const std::vector<std::string>& flags, std::function<void(u8)> onSerial) {
    return api::guarded([&] { return Machine{std::make_unique<Core>(flags, std::move(onSerial))}; });
}

u64 Machine::pc() const { return core_->machineToLookAt().cpu().pc(); }

void Machine::setPc(u64 address) { core_->setPc(address); }

u64 Machine::get(std::string_view name) const {
    const emu::Cpu& cpu = core_->machineToLookAt().cpu();
    const emu::RegisterAlias part = findRegister(cpu, name);
    return part.bits <= 64
               ? readRegister(cpu, part).low()
               : throw Error(fmt::format("{} has {} bits; use getWide()", emu::quote(name), part.bits));
}

void Machine::set(std::string_view name, u64 value) { writeRegister(*core_, name, ir::Bits{value}); }

std::vector<u8> Machine::getWide(std::string_view name) const {
    const emu::Cpu& cpu = core_->machineToLookAt().cpu();
    const emu::RegisterAlias part = findRegister(cpu, name);
    std::vector<u8> bytes((part.bits + 7) / 8);
    std::memcpy(bytes.data(), readRegister(cpu, part).words.data(), bytes.size());
    return bytes;
}

void Machine::setWide(std::string_view name, std::span<const u8> value) {
    ir::Bits bits;
    if (value.size() > sizeof bits.words) {
        throw Error(fmt::format("no register has {} bytes", value.size()));
    }
    std::ranges::copy(value, reinterpret_cast<u8*>(bits.words.data()));
    writeRegister(*core_, name, bits);
}

void Machine::read(u64 address, std::span<u8> into) const {
    readMemory(core_->machineToLookAt(), Space::Virtual, address, into);
}

void Machine::write(u64 address, std::span<const u8> bytes) {
    core_->writeMemory(Space::Virtual, address, bytes);
}

void Machine::readPhysical(u64 address, std::span<u8> into) const {
    readMemory(core_->machineToLookAt(), Space::Physical, address, into);
}

void Machine::writePhysical(u64 address, std::span<const u8> bytes) {
    core_->writeMemory(Space::Physical, address, bytes);
}

void Machine::map(u64 address, u64 bytes, Rights rights) {
    api::guarded([&] { core_->userMap().map(address, bytes, rightsOf(rights)); });
}

void Machine::protect(u64 address, u64 bytes, Rights rights) {
    api::guarded([&] { core_->userMap().protect(address, bytes, rightsOf(rights)); });
}

void Machine::unmap(u64 address, u64 bytes) {
    api::guarded([&] { core_->userMap().unmap(address, bytes); });
}

Stop Machine::run(u64 mostSteps) {
    return api::guarded([&] { return core_->run(std::nullopt, mostSteps); });
}

Stop Machine::runTo(u64 address, u64 mostSteps) {
    return api::guarded([&] { return core_->run(address, mostSteps); });
}

void Machine::stop() { core_->stop(); }

void Machine::reset() {
    api::guarded([this] { core_->reset(); });
}

void Machine::sendSerial(std::string_view bytes) {
    core_->push(emu::channel::kSerial[0], emu::asBytes(bytes));
}

void Machine::pressKeys(std::string_view keys) { command(fmt::format("sendkey {}", keys)); }

Image Machine::screenshot() const {
    const emu::Display* display = core_->machine().display();
    const emu::Frame frame =
        display != nullptr ? display->render() : throw Error("the machine has no screen");
    Image image{frame.width, frame.height};
    for (const u32 pixel : frame.pixels) {
        image.rgb.insert(image.rgb.end(),
                         {static_cast<u8>(pixel >> 16), static_cast<u8>(pixel >> 8), static_cast<u8>(pixel)});
    }
    return image;
}

u64 Machine::steps() const { return core_->machineToLookAt().steps(); }

u64 Machine::nanoseconds() const { return core_->machineToLookAt().clock().now().count(); }

std::string Machine::digest() const { return emu::digestOf(core_->machine()); }

Machine::Hook Machine::onCode(u64 first, u64 last, std::function<void(u64)> callback) {
    return core_->add({.range = {.first = first, .last = last}, .onCode = std::move(callback)});
}

Machine::Hook Machine::onMemory(u64 first, u64 last, Accesses accesses,
                                std::function<void(const MemoryAccess&)> callback) {
    return core_->add({.range = {.first = first,
                                 .last = last,
                                 .reads = accesses != Accesses::Writes,
                                 .writes = accesses != Accesses::Reads},
                       .onMemory = std::move(callback)});
}

Machine::Hook Machine::onException(std::function<bool(const Exception&)> callback) {
    return core_->add({.onException = std::move(callback)});
}

Machine::Hook Machine::onBlock(std::function<void(u64)> callback) {
    return core_->add({.onBlock = required(std::move(callback))});
}

Machine::Hook Machine::onSlice(std::function<void()> callback) {
    return core_->add({.onSlice = required(std::move(callback))});
}

void Machine::remove(Hook hook) { core_->remove(hook); }

void Machine::addDevice(u64 address, u64 bytes, std::function<u64(u64, unsigned)> onRead,
                        std::function<void(u64, unsigned, u64)> onWrite) {
    api::guarded([&] { core_->addDevice(address, bytes, std::move(onRead), std::move(onWrite)); });
}

Snapshot Machine::snapshot() {
    return api::guarded([this] { return Snapshot{core_->snapshot()}; });
}

void Machine::restore(const Snapshot& snapshot) {
    api::guarded([&] { core_->restore(snapshot.contents_); });
}

void Machine::save(const std::string& path) {
    api::guarded([&] { core_->archivist().save(path); });
}

void Machine::saveRecording(const std::string& path) {
    api::guarded([&] { core_->saveRecording(path); });
}

std::string lift(Isa isa, std::span<const u8> code) {
    return api::guarded([&] {
        const auto machine =
            devices::BareBoard{api::nameOf(isa), false, [] {}}.build({.engine = emu::Engine::Interpreter});
        machine->boot();
        return emu::printRegions(emu::liftBytes(machine->cpu(), code), false);
    });
}

}  // namespace glassbox
