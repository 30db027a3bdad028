#include "frontend/cli/device_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emu/host/file.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

using emu::InputError, emu::quote;
using StreamKind = emu::StreamSpec::Kind;

struct DeviceList::Kind {
    std::string_view name;
    std::string_view board;  // Empty if any takes it.
    std::string_view description;
    std::array<std::string_view, 2> properties;
};

namespace {

constexpr std::string_view kDebugExit = "isa-debug-exit", kPcTest = "pc-testdev", kPciTest = "pci-testdev";
constexpr std::string_view kDebugConsole = "isa-debugcon", kVirtioSerial = "virtio-serial-device",
                           kVirtioConsole = "virtconsole";

constexpr std::array<std::pair<std::string_view, StreamKind>, 4> kBackends{{{"file", StreamKind::File},
                                                                            {"null", StreamKind::Null},
                                                                            {"stdio", StreamKind::Stdout},
                                                                            {"testdev", StreamKind::Null}}};

// The last that is given.
std::optional<std::string> valueOf(std::span<const Property> list, std::string_view key) {
    const auto found = std::ranges::find(list.rbegin(), list.rend(), key, &Property::key);
    return found == list.rend() ? std::nullopt : std::optional{found->value};
}

void requireKeys(std::span<const Property> list, std::span<const std::string_view> keys) {
    for (const Property& property : list) {
        if (property.key != "id" && (property.key.empty() || std::ranges::count(keys, property.key) == 0)) {
            property.refuse();
        }
    }
}

devices::PortRange parsePorts(std::span<const Property> list, const char* usualFirst,
                              const char* usualCount) {
    constexpr u64 kPortCount = 0x1'0000;
    const u64 first = parseCount(valueOf(list, "iobase").value_or(usualFirst));
    const u64 count = parseCount(valueOf(list, "iosize").value_or(usualCount));
    if (first >= kPortCount || count == 0 || count > kPortCount - first) {
        throw InputError("its ports must lie from 0 to 0xffff");
    }
    return {static_cast<u32>(first), static_cast<u32>(count)};
}

}  // namespace

std::span<const DeviceList::Kind> DeviceList::kinds() {
    static constexpr std::array kKinds{
        Kind{kDebugExit, "pc", "a port that ends the run", {"iobase", "iosize"}},
        Kind{kDebugConsole, "pc", "a port for output", {"iobase", "chardev"}},
        Kind{kPcTest, "pc", "ports, memory and interrupt lines for test programs"},
        Kind{kPciTest, "", "a PCI function that counts writes"},
        Kind{kVirtioSerial, "virt", "a virtio console on virtio-mmio"},
        Kind{kVirtioConsole, "virt", "its port, for output", {"chardev"}},
    };
    return kKinds;
}

void DeviceList::printDevices(const devices::Board* board) {
    for (const Kind& kind : kinds()) {
        if (board == nullptr || kind.board.empty() || kind.board == board->family) {
            fmt::print("name \"{}\", desc \"{}\"\n", kind.name, kind.description);
        }
    }
}

void DeviceList::printChardevs() {
    for (const auto& backend : kBackends) {
        fmt::print("{}\n", backend.first);
    }
}

bool DeviceList::has(std::string_view name) const {
    return std::ranges::count(devices_, name, &Kind::name) != 0;
}

void DeviceList::addDevice(std::string_view properties) {
    const std::vector<Property> list = parseProperties(properties, "driver");
    const auto kind = std::ranges::find(kinds(), list[0].value, &Kind::name);
    if (list[0].key != "driver" || kind == kinds().end()) {
        throw InputError("no such device is implemented; see -device help");
    }
    requireKeys(std::span{list}.subspan(1), kind->properties);
    if (kind->name == kDebugExit) {
        debugExit_ = parsePorts(list, "0x501", "2");
    } else if (kind->name == kDebugConsole) {
        debugPort_ = parsePorts(list, "0xe9", "1").first;
        debugChardev_ = valueOf(list, "chardev");
        if (!debugChardev_) {
            throw InputError("it needs chardev=");
        }
    } else if (kind->name == kVirtioConsole) {
        consoleChardev_ = valueOf(list, "chardev");
    }
    if (has(kind->name)) {
        throw InputError("there can be only one");
    }
    devices_.push_back(&*kind);
}

void DeviceList::addChardev(std::string_view properties) {
    constexpr std::array<std::string_view, 1> kFileKeys{"path"};
    const std::vector<Property> list = parseProperties(properties, "backend");
    const auto* backend = std::ranges::find_if(
        kBackends, [&](const auto& row) { return list[0].key == "backend" && list[0].value == row.first; });
    if (backend == kBackends.end()) {
        throw InputError("no such backend is implemented; see -chardev help");
    }
    const bool isFile = backend->second == StreamKind::File;
    requireKeys(std::span{list}.subspan(1), std::span{kFileKeys}.first(isFile ? 1 : 0));
    const std::optional<std::string> id = valueOf(list, "id"), path = valueOf(list, "path");
    if (!id || (isFile && !path)) {
        throw InputError(id ? "it needs path=" : "it needs id=");
    }
    const Chardev added{{backend->second, path.value_or("")}, backend->first == "testdev"};
    if (!chardevs_.emplace(*id, added).second) {
        throw InputError("there is a chardev with that id already");
    }
}

void DeviceList::setGlobal(std::string_view assignment) {
    const Property property = parseProperties(assignment, "").front();
    if (property.text() != assignment) {
        throw InputError("expected DEVICE.PROPERTY=VALUE");
    }
    if (property.key == "virtio-mmio.force-legacy") {
        const bool isWord = property.value == "true" || property.value == "false";
        hasLegacyVirtio_ = isWord ? property.value == "true" : property.choose("on", "off");
    } else if (property.text() != "kvm-pit.lost_tick_policy=discard") {  // True of our timer anyway.
        property.refuse();
    }
}

void DeviceList::configureSemihosting(std::string_view properties) {
    hasSemihosting_ = true;
    for (const Property& property : parseProperties(properties, "enable")) {
        if (property.key == "enable") {
            hasSemihosting_ = property.choose("on", "off");
        } else if (property.key == "userspace") {
            servesUserSpace_ = property.choose("on", "off");
        } else if (property.key == "chardev") {
            semihostingChardev_ = property.value;
        } else if (property.key == "arg") {
            semihostingArguments_.push_back(property.value);
        } else if (property.text() != "target=native" && property.text() != "target=auto") {
            property.refuse();
        }
    }
}

const DeviceList::Chardev& DeviceList::chardev(const std::string& id) const {
    const auto found = chardevs_.find(id);
    if (found == chardevs_.end()) {
        throw InputError(fmt::format("no -chardev has the id {}", quote(id)));
    }
    return found->second;
}

const emu::StreamSpec& DeviceList::streamOf(const std::string& id) const {
    if (chardev(id).isTestDevice) {
        throw InputError(fmt::format("the testdev chardev {} can serve only {}", quote(id), kVirtioConsole));
    }
    return chardev(id).stream;
}

void DeviceList::finish(RunOptions& options) const {
    const std::string_view board = options.board->name;
    for (const Kind* kind : devices_) {
        if (!kind->board.empty() && kind->board != options.board->family) {
            throw InputError(fmt::format("the {} machine does not take -device {}", board, kind->name));
        }
    }
    options.config.debugExit = has(kDebugExit) ? std::optional{debugExit_} : std::nullopt;
    options.config.hasPcTestDevice = has(kPcTest);
    options.config.hasPciTestDevice = has(kPciTest);
    if (debugChardev_) {
        if (std::exchange(options.debugConsole, streamOf(*debugChardev_))) {
            throw InputError("-debugcon and -device isa-debugcon: there can be only one");
        }
        options.config.debugConsolePort = debugPort_;
    }
    if (consoleChardev_ && consoleChardev_ == semihostingChardev_) {
        throw InputError(fmt::format("the chardev {} has two users", quote(*consoleChardev_)));
    }
    finishVirtio(options);
    finishSemihosting(options);
}

void DeviceList::finishVirtio(RunOptions& options) const {
    if (has(kVirtioSerial)) {
        options.config.virtioSerial = devices::VirtioSerialConfig{.isLegacy = hasLegacyVirtio_};
    } else if (has(kVirtioConsole)) {
        throw InputError(fmt::format("-device {} needs -device {}", kVirtioConsole, kVirtioSerial));
    }
    if (consoleChardev_ && options.config.virtioSerial) {
        const Chardev& target = chardev(*consoleChardev_);
        options.config.virtioSerial->isTestDevice = target.isTestDevice;
        options.virtioConsole = target.stream;
    }
}

void DeviceList::finishSemihosting(RunOptions& options) const {
    if (!hasSemihosting_) {
        return;
    }
    devices::BoardConfig& config = options.config;
    std::vector<std::string> words = semihostingArguments_;
    if (words.empty()) {
        words = config.commandLine.empty() ? std::vector{config.kernel}
                                           : std::vector{config.kernel, config.commandLine};
    }
    config.semihosting = devices::SemihostingConfig{servesUserSpace_, fmt::to_string(fmt::join(words, " "))};
    if (semihostingChardev_) {
        options.semihostingConsole = streamOf(*semihostingChardev_);
    }
}

}  // namespace glassbox::cli
