#pragma once

#include "frontend/session/monitor.h"

namespace glassbox::frontend {

// Sorts what is typed on one line: for the guest, for the monitor's prompt, or a command after Ctrl-A.
class EscapeKeys {
public:
    EscapeKeys(emu::CharSink& output, Monitor& monitor, bool hasEscapes, bool startsAtPrompt);

    // Shows a new caller the prompt, and forgets what the last one had half typed.
    void greet();
    // Leaves the guest's share.
    void operator()(std::vector<u8>& input);

private:
    // Returns whether the key was Ctrl-A or its command.
    bool takeEscape(u8 key);
    void edit(u8 key);

    emu::CharSink& output_;
    Monitor& monitor_;
    bool hasEscapes_;
    bool isAtPrompt_;
    bool isEscaped_ = false;
    bool isInSequence_ = false;  // One that an arrow key or the like sends.
    u8 lastKey_ = 0;
    std::string line_, lastLine_;
};

}  // namespace glassbox::frontend
