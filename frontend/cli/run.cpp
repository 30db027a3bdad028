#include "frontend/cli/session.h"

namespace glassbox::cli {

ExitStatus runCommand(Arguments arguments, std::string_view system) {
    std::optional<RunOptions> options = parseRunOptions(arguments, system);
    if (!options) {
        return ExitStatus::Success;
    }
    Session session(std::move(*options));
    return session.isOnlyADump() ? ExitStatus::Success : session.conclude(session.run());
}

}  // namespace glassbox::cli
