#pragma once

#include "frontend/options/run_options.h"

namespace glassbox::frontend {

// -daemonize: the run goes on in a child with a session of its own. The parent stays until the machine is
// ready, so that its caller sees any refusal, and can use the sockets at once.
class Daemon {
public:
    // Returns only in the child. No other thread may be running. Throws InputError.
    explicit Daemon(const RunOptions& options);

    // Gives up the standard streams, and lets the parent exit with status 0.
    void detach() const;

private:
    int toParent_ = -1;
};

}  // namespace glassbox::frontend
