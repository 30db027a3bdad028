#include <fmt/core.h>

#include "frontend/cli/session.h"
#include "frontend/gui/gui.h"

namespace glassbox::cli {

namespace {

emu::Machine::Ending runShowingScreen(Session& session, emu::Mailbox& mailbox) {
    emu::Machine::Ending ending{};
    try {
        session.host().attach(mailbox);
        const std::string& name = session.options().name;
        gui::showScreen(name.empty() ? "Glassbox" : "Glassbox (" + name + ")", *session.machine().display(),
                        mailbox, [&] { ending = session.run(); });
    } catch (const gui::NoWindow& cause) {
        printNotice(fmt::format("{}; running on without a window", cause.what()));
        ending = session.run();
    }
    return ending;
}

}  // namespace

ExitStatus runCommand(Arguments arguments, std::string_view system) {
    std::optional<RunOptions> options = parseRunOptions(arguments, system, Face::Plain);
    if (!options) {
        return ExitStatus::Success;
    }
    emu::Mailbox mailbox(false, options->hasTablet());
    Session session(std::move(*options));
    if (session.isOnlyADump()) {
        return ExitStatus::Success;
    }
    const bool hasWindow = session.options().showsScreen && session.machine().display() != nullptr;
    return session.conclude(hasWindow ? runShowingScreen(session, mailbox) : session.run());
}

}  // namespace glassbox::cli
