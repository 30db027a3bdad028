#include "emu/host/raw_terminal.h"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace glassbox::emu {

namespace {

// What signal handlers need. They take no argument, so this is outside any object.
struct ProcessTerminal {
    termios original;
    termios raw;
    // A stack overflow leaves no room for a handler on the ordinary stack.
    std::array<char, 1 << 16> handlerStack;
} terminal;

void apply(const termios& settings) { tcsetattr(STDIN_FILENO, TCSANOW, &settings); }

// A background job has given the terminal back already, and touching it would suspend the process.
void restore() {
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground < 0 || foreground == getpgrp()) {
        apply(terminal.original);
    }
}

void setHandler(int number, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER;
    sigaction(number, &action, nullptr);
}

// Lets the signal take its default course with the terminal restored. Only SIGTSTP comes back from that.
void restoreAndRaise(int number) {
    const int savedErrno = errno;
    restore();
    setHandler(number, SIG_DFL);
    raise(number);
    setHandler(number, restoreAndRaise);
    apply(terminal.raw);
    errno = savedErrno;
}

// signal(7): the default of every other signal is to end the process or, for SIGTSTP, to suspend it.
bool isHarmless(int number) {
    return number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH ||
           number == SIGTTIN || number == SIGTTOU;
}

// Leaves alone the signals that are ignored, as under nohup, or that someone else handles.
void replaceHandlers(void (*from)(int), void (*to)(int)) {
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction current {};
        if (!isHarmless(number) && sigaction(number, nullptr, &current) == 0 && current.sa_handler == from) {
            setHandler(number, to);
        }
    }
}

}  // namespace

RawTerminal::RawTerminal(SignalKeys signalKeys) : active_(tcgetattr(STDIN_FILENO, &terminal.original) == 0) {
    if (!active_) {
        return;
    }
    terminal.raw = terminal.original;
    cfmakeraw(&terminal.raw);
    terminal.raw.c_oflag |= OPOST;  // As in QEMU: a guest's bare line feed still starts a new line.
    if (signalKeys == SignalKeys::On) {
        terminal.raw.c_lflag |= ISIG;
    }
    const stack_t stack{terminal.handlerStack.data(), 0, terminal.handlerStack.size()};
    sigaltstack(&stack, nullptr);
    replaceHandlers(SIG_DFL, restoreAndRaise);
    apply(terminal.raw);
}

RawTerminal::~RawTerminal() {
    if (active_) {
        restore();
        replaceHandlers(restoreAndRaise, SIG_DFL);
    }
}

}  // namespace glassbox::emu
