#include "emu/host/interruption.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <exception>

namespace glassbox::emu {

namespace {

constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

// A signal handler takes no argument, so this is outside any object.
struct {
    std::array<struct sigaction, kSignals.size()> usualActions;
    std::atomic<int> received;
    int bell;
} process;

void restoreUsualActions() {
    for (unsigned index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], &process.usualActions[index], nullptr);
    }
}

void noteSignal(int number) {
    const int savedErrno = errno;
    process.received = number;
    eventfd_write(process.bell, 1);
    restoreUsualActions();
    errno = savedErrno;
}

}  // namespace

// One that is ignored, as under nohup, stays so.
Interruption::Interruption() {
    process.received = 0;
    process.bell = eventfd(0, EFD_CLOEXEC);
    struct sigaction action {};
    action.sa_handler = noteSignal;
    action.sa_flags = SA_RESTART;
    for (unsigned index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], nullptr, &process.usualActions[index]);
        if (process.usualActions[index].sa_handler != SIG_IGN) {
            sigaction(kSignals[index], &action, nullptr);
        }
    }
}

Interruption::~Interruption() {
    restoreUsualActions();
    close(process.bell);
    if (process.received != 0 && std::uncaught_exceptions() == 0) {
        std::fflush(nullptr);
        raise(process.received);
    }
}

Nanoseconds Interruption::prepareToWait(const InputQueue&, std::vector<pollfd>& descriptors) {
    descriptors.push_back({process.bell, POLLIN});
    return kNever;
}

bool Interruption::wantsToQuit() const { return process.received != 0; }

}  // namespace glassbox::emu
