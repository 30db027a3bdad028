// Commands for what a person does at the front of a computer.

#include <fmt/core.h>

#include "emu/base/input_error.h"
#include "emu/debug/text.h"
#include "emu/host/paths.h"
#include "emu/io/front_panel.h"
#include "frontend/base/flags.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/panel.h"

namespace glassbox::frontend {

using devices::Tray;
using emu::InputError;

namespace {

Reply press(const Request& r, emu::Channel button, std::string_view name) {
    if (std::ranges::count(r.machine.inputs().servedChannels(), button) == 0) {
        throw InputError(fmt::format("the machine has no {} button", name));
    }
    r.shell.post(button, std::array<u8, 1>{});
    return {};
}

Tray& trayOf(const emu::Machine& machine, std::string_view drive) {
    std::vector<std::string> names;
    for (Tray* tray : traysOf(machine)) {
        if (names.emplace_back(tray->driveLabel().drive) == drive) {
            return *tray;
        }
    }
    throw InputError(fmt::format("no CD-ROM or floppy drive is named {}; see info block{}", emu::quote(drive),
                                 suggestion(drive, names)));
}

Reply change(const Request& r, bool takesFile) {
    const bool isForced = r.argument.starts_with("-f ");
    const std::string_view rest = emu::trimmed(r.argument.substr(isForced ? 2 : 0));
    const std::string_view drive = takesFile ? rest.substr(0, rest.find(' ')) : rest;
    changeMedium(r, drive, {.path = takesFile ? fileNameIn(rest.substr(drive.size())) : ""}, isForced);
    return {};
}

Reply listDrives(const Request& r) {
    Reply reply;
    for (const Tray* tray : traysOf(r.machine)) {
        reply.emplace_back(Record{tray->isLocked() ? "{drive}: {file} (locked)\n" : "{drive}: {file}\n",
                                  {{"drive", tray->driveLabel().drive},
                                   {"file", tray->isEmpty() ? "[not inserted]" : tray->path()}}});
    }
    return reply;
}

}  // namespace

std::vector<Tray*> traysOf(const emu::Machine& machine) {
    std::vector<Tray*> trays;
    for (const emu::Machine::NamedDevice& each : machine.devices()) {
        if (auto* tray = dynamic_cast<Tray*>(each.device.get())) {
            trays.push_back(tray);
        }
    }
    return trays;
}

void changeMedium(const Request& r, std::string_view drive, emu::DiskSpec medium, bool isForced) {
    Tray& tray = trayOf(r.machine, drive);
    if (!r.shell.mediumOpener() || r.debugger.isInPast()) {
        throw InputError("a medium cannot be changed in the past, or in a replay");
    }
    if (tray.isLocked() && !isForced) {
        throw InputError(fmt::format("the guest has locked {}; unmount it there, or use force", drive));
    }
    medium.isReadOnly = medium.isReadOnly || tray.driveLabel().isForCds;
    std::vector<u8> change;
    try {
        change = tray.offer(medium.path.empty() ? nullptr : r.shell.mediumOpener()(medium), medium.path);
    } catch (const InputError&) {  // A floppy that has been in the drive is still locked by us.
        change = tray.offerAgain([&](const std::string& path) { return emu::isSameFile(path, medium.path); });
        if (change.empty() || medium.isReadOnly) {
            throw;
        }
    }
    r.shell.post(tray.channel(), change);
}

std::vector<Command> panelCommands() {
    return {
        {"system_powerdown", "", "press the power button",
         [](const Request& r) {
             press(r, emu::channel::kPowerButton, "power");
             r.shell.note(Shell::Deed::PowerDown);
             return Reply{};
         }},
        {"nmi", "", "send each CPU of a PC an NMI",
         [](const Request& r) { return press(r, emu::channel::kNmiButton, "NMI"); }},
        {"info block", "", "the drives whose media can be changed", listDrives},
        {"eject", "[-f] DRIVE", "take out a CD or a floppy; with -f, although the guest has locked it",
         [](const Request& r) { return change(r, false); }},
        {"change", "[-f] DRIVE FILE", "put in another", [](const Request& r) { return change(r, true); }},
    };
}

}  // namespace glassbox::frontend
