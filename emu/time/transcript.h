#pragma once

#include <deque>

#include "emu/io/char_sink.h"

namespace glassbox::emu {

class Mailbox;

// What the guest has printed on its console, kept so that a window's terminal can go back with it.
class Transcript final : public CharSink {
public:
    // What to give the machine in place of the console.
    CharSink& watch(CharSink& console) {
        console_ = &console;
        return *this;
    }
    void put(u8 byte) override;

    u64 position() const { return position_; }
    void moveTo(u64 position);
    void forgetFuture();
    // Brings the terminal to the position. `isPast` says that it must not answer what it reads.
    void show(Mailbox& mailbox, bool isPast);

private:
    u64 end() const { return first_ + bytes_.size(); }

    CharSink* console_ = nullptr;
    std::deque<u8> bytes_;
    u64 first_ = 0, position_ = 0;
    u64 shown_ = 0;
    u64 answered_ = 0;  // The terminal has had its chance to answer all before this.
};

}  // namespace glassbox::emu
