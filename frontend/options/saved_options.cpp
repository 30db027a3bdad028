#include "frontend/options/saved_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/options/run_flags.h"

namespace glassbox::frontend {

namespace {

using Kind = emu::StreamSpec::Kind;

// A later run must not overwrite the files of this one, or take its sockets, so it uses the terminal.
std::string nameOf(const Chardev& chardev) {
    switch (chardev.stream.kind) {
        case Kind::Null: return "null";
        case Kind::Stderr: return "stderr";
        case Kind::File:
        case Kind::Stdout: return "stdout";
        default: return chardev.hasEscapes ? "mon:stdio" : "stdio";
    }
}

void visitStream(emu::StateVisitor& v, std::string_view field, Chardev& chardev) {
    std::string name = nameOf(chardev);
    v(field, name);
    chardev = name == "null" || name == "stdio" || name == "mon:stdio"
                  ? parseChardev(name)
                  : Chardev{{name == "stderr" ? Kind::Stderr : Kind::Stdout}};
}

void visitOptions(emu::StateVisitor& v, RunOptions& options, std::string& board) {
    bool hasDebugConsole = options.debugConsole.has_value();
    v("board", board)("config", options.config)("hasDebugConsole", hasDebugConsole);
    v("seed", options.host.seed)("networks", options.networks)("reboots", options.control.reboots)(
        "showsScreen", options.showsScreen);
    v("time", options.host.time);
    visitStream(v, "serial", options.serial);
    visitStream(v, "virtioConsole", options.virtioConsole);
    visitStream(v, "semihostingConsole", options.semihostingConsole);
    if (hasDebugConsole) {
        visitStream(v, "debugConsole",
                    options.debugConsole ? *options.debugConsole : options.debugConsole.emplace());
    }
}

std::vector<u8> encode(auto config) {
    return emu::encodeFields([&](emu::StateVisitor& v) { config.visitState(v); });
}

// A card's network may have been named anew, and its ROM was chosen when the machine was first made.
bool isSameDevice(devices::DeviceConfig given, const devices::DeviceConfig& saved) {
    using Type = devices::DeviceProperty::Type;
    if (const devices::DeviceProperty* network = given.model().find(Type::Network)) {
        given.set(network->name, saved.idOf(Type::Network));
    }
    given.place.romFile = given.place.romFile.empty() ? saved.place.romFile : given.place.romFile;
    return encode(given) == encode(saved);
}

void checkMachine(const RunOptions& options, const std::string& board) {
    const devices::BoardConfig& config = options.config;
    if (options.board == nullptr || config.revision > devices::BoardConfig::kLatestRevision) {
        throw emu::InputError(fmt::format("its {} machine is from a newer Glassbox", emu::quote(board)));
    }
    if (config.revision < devices::BoardConfig::kOldestRevision) {
        throw emu::InputError(
            fmt::format("its board has revision {}, which no release wrote", config.revision));
    }
    if (config.revision < 3 && (config.hasEl2 || config.hasEl3)) {
        throw emu::InputError("its board of revision 2 cannot have EL2 or EL3");
    }
    if (!hasCpu(*options.board, config.cpu)) {
        throw emu::InputError(fmt::format("its CPU {} is from a newer Glassbox", emu::quote(config.cpu)));
    }
    options.board->checkCpu(config.cpu);
    for (const u32 width : {config.topology.threads, config.topology.cores, config.topology.clusters}) {
        if (width - 1 >= devices::kMostCpus) {
            throw emu::InputError("its CPUs have a topology that is not possible");
        }
    }
    if (config.ramBytes == 0 || config.ramBytes > options.board->maxRamBytes ||
        config.ramBytes % ir::kPageSize != 0 || config.cpuCount - 1 >= devices::kMostCpus ||
        config.networks.size() > emu::kMostNetworks || config.networks.size() != options.networks.size() ||
        config.serialPortCount - 1 >= devices::kMostSerialPorts) {
        throw emu::InputError("its machine has a size that is not possible");
    }
}

}  // namespace

std::shared_ptr<const emu::ArchiveReader> openSource(const RunOptions& options) {
    const bool isReplay = options.isReplay();
    if (isReplay && !(options.restorePath + options.recordPath).empty()) {
        throw emu::InputError("--replay does not go with --restore or --record");
    }
    if (!isReplay && options.restorePath.empty()) {
        return nullptr;
    }
    const std::string_view wanted = isReplay ? kRecordingRecord : kSnapshotRecord;
    auto archive =
        std::make_shared<emu::ArchiveReader>(wanted, isReplay ? options.replayPath : options.restorePath);
    if (archive->find(isReplay ? kSnapshotRecord : kRecordingRecord) != nullptr) {
        archive->fail(isReplay ? "it is a snapshot; give it to --restore"
                               : "it is a recording; give it to --replay");
    }
    if (archive->find(wanted) == nullptr) {
        archive->fail("truncated");
    }
    return archive;
}

void saveOptions(emu::ArchiveWriter& archive, RunOptions options) {
    std::string board{options.board->name};
    archive.add("machine", emu::noFields,
                emu::encodeFields([&](emu::StateVisitor& v) { visitOptions(v, options, board); }));
}

RunOptions loadOptions(const emu::ArchiveReader& archive) {
    RunOptions options;
    std::string board;
    const auto visit = [&](emu::StateVisitor& v) {
        visitOptions(v, options, board);
        options.board = findBoard([&](const devices::Board& each) { return each.name == board; });
        checkMachine(options, board);
    };
    archive.decode(archive.require("machine"), visit, emu::IfAbsent::Keep);
    return options;
}

void refuseOtherMachine(const emu::ArchiveReader& archive, std::string_view what) {
    archive.fail(
        fmt::format("it holds another machine than the flags describe ({} differs); leave them out", what));
}

void requireSameMachine(RunOptions given, const RunOptions& saved, const emu::ArchiveReader& archive) {
    if (given.board != saved.board || (given.debugConsole && !saved.debugConsole)) {
        refuseOtherMachine(archive, given.board != saved.board ? "-M" : "-debugcon");
    }
    if (saved.config.cpu.starts_with(given.config.cpu + ",")) {
        given.config.cpu = saved.config.cpu;
    }
    if (saved.config.revision < 3) {  // Its guest was told of neither of these, whatever the flags said.
        given.config.topology = {};
        for (devices::DriveConfig& drive : given.config.drives) {
            drive.disk.takesDiscards = false;
        }
    }
    std::vector<devices::DeviceConfig> unmatched = saved.config.devices;
    for (const devices::DeviceConfig& device : std::exchange(given.config.devices, {})) {
        const auto found =
            std::ranges::find_if(unmatched, [&](const auto& other) { return isSameDevice(device, other); });
        if (found == unmatched.end()) {
            refuseOtherMachine(archive, "devices");
        }
        unmatched.erase(found);
    }
    const std::vector<u8> asked = encode(given.config), held = encode(saved.config),
                          usual = encode(devices::BoardConfig{});
    std::vector<emu::Field> allowed = emu::splitFields(held);
    std::ranges::copy(emu::splitFields(usual), std::back_inserter(allowed));
    for (const emu::Field& field : emu::splitFields(asked)) {
        const auto isSame = [&](const emu::Field& other) {
            return other.name == field.name && std::ranges::equal(other.value, field.value);
        };
        if (std::ranges::none_of(allowed, isSame)) {
            refuseOtherMachine(archive, field.name.substr(0, field.name.find('/')));
        }
    }
}

}  // namespace glassbox::frontend
