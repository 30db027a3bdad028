#include <fmt/core.h>

#include "frontend/cli/daemon.h"
#include "frontend/cli/subcommands.h"
#include "frontend/gui/gui.h"
#include "frontend/session/run_loop.h"

namespace glassbox::frontend {

namespace {

emu::RunStop runShowingScreen(Session& session, emu::Mailbox& mailbox) {
    emu::RunStop stop;
    try {
        session.host().attach(mailbox);
        gui::showScreen(session.options().title(), *session.machine().display(), mailbox,
                        [&] { stop = runToEnd(session); });
    } catch (const gui::NoWindow& cause) {
        printNotice(fmt::format("{}; running on without a window", cause.what()));
        stop = runToEnd(session);
    }
    return stop;
}

}  // namespace

ExitStatus runCommand(Arguments arguments, std::string_view system) {
    std::optional<RunOptions> options = parseRunOptions(arguments, system, Face::Plain);
    if (!options) {
        return ExitStatus::Success;
    }
    const std::optional<Daemon> daemon = options->isDaemon ? std::optional{Daemon{*options}} : std::nullopt;
    emu::Mailbox mailbox(false, options->hasTablet());
    Session session(std::move(*options));
    if (session.isOnlyADump()) {
        return ExitStatus::Success;
    }
    if (daemon) {
        daemon->detach();
    }
    const bool hasWindow = session.options().showsScreen && session.machine().display() != nullptr;
    return session.conclude(hasWindow ? runShowingScreen(session, mailbox) : runToEnd(session));
}

}  // namespace glassbox::frontend
