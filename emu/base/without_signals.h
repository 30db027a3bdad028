#pragma once

#include <csignal>
#include <initializer_list>

namespace glassbox::emu {

// Threads that start while it lives take no signals from outside. If a second thread took the SIGTERM for a
// suspended job, the first could meanwhile resume, touch the terminal, and be suspended again.
class WithoutSignals {
public:
    WithoutSignals() {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
            sigdelset(&blocked, fault);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &before_);
    }
    WithoutSignals(const WithoutSignals&) = delete;
    WithoutSignals& operator=(const WithoutSignals&) = delete;
    ~WithoutSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace glassbox::emu
