#pragma once

namespace glassbox::emu {

// While it lives, a terminal on standard input passes on each key at once and does not echo. The settings
// come back on destruction, on any signal that ends the process, and for as long as it is suspended.
// A process has one terminal, so at most one of these exists at a time.
class RawTerminal {
public:
    // Whether Ctrl-C, Ctrl-Z and Ctrl-\ raise signals or are keys like any other.
    enum class SignalKeys : bool { Off, On };

    explicit RawTerminal(SignalKeys signalKeys);
    RawTerminal(const RawTerminal&) = delete;
    RawTerminal& operator=(const RawTerminal&) = delete;
    ~RawTerminal();

private:
    bool active_;
};

}  // namespace glassbox::emu
