#include "frontend/cli/daemon.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

namespace glassbox::frontend {

namespace {

bool usesTerminal(const RunOptions& options) {
    std::vector<Chardev> all{options.serial, options.virtioConsole, options.semihostingConsole,
                             options.debugConsole.value_or(Chardev{}), options.monitor.value_or(Chardev{})};
    all.insert(all.end(), options.furtherSerials.begin(), options.furtherSerials.end());
    all.insert(all.end(), options.furtherVirtioPorts.begin(), options.furtherVirtioPorts.end());
    all.insert(all.end(), options.qmp.begin(), options.qmp.end());
    return std::ranges::any_of(all, &Chardev::isOnTerminal);
}

// A child that closes the pipe without a word has failed, and has said why.
[[noreturn]] void awaitChild(pid_t child, int fromChild) {
    constexpr int kFirstSignalStatus = 128;
    if (char word = 0; TEMP_FAILURE_RETRY(read(fromChild, &word, 1)) == 1) {
        _exit(0);
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : kFirstSignalStatus + WTERMSIG(status));
}

}  // namespace

Daemon::Daemon(const RunOptions& options) {
    if (usesTerminal(options)) {
        throw emu::InputError("-daemonize gives up the terminal, so it does not go with -nographic or stdio");
    }
    std::array<int, 2> ends{};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a daemon");
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child != 0) {
        awaitChild(child, ends[0]);
    }
    toParent_ = ends[1];
}

// Until now, Ctrl-C reaches the child too.
void Daemon::detach() const {
    std::fflush(nullptr);
    setsid();
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        dup2(nothing, stream);
    }
    close(nothing);
    TEMP_FAILURE_RETRY(write(toParent_, "", 1));
    close(toParent_);
}

}  // namespace glassbox::frontend
