#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

struct CodeLocation {
    u64 pc = 0;
    u64 segmentBase = 0;
    u32 mode = 0;
    u16 segment = 0;

    bool operator==(const CodeLocation&) const = default;
};

// Why a check failed. Most faults are routine, so it is put into words only when somebody asks.
struct Reason {
    const char* format = "";  // For fmt. Its arguments are the values and then the name.
    std::array<u64, 3> values{};
    const char* name = "";

    std::string text() const;
};

struct ExceptionRecord {
    enum class Kind : u8 { Fault, Interrupt, SystemCall };

    Kind kind = Kind::Fault;
    u32 code = 0;  // These two are the CPU's own, such as a vector and an error code.
    u32 detail = 0;
    u64 address = 0;  // Of the access that failed, if there was one.
    Reason reason;
    CodeLocation from;
    bool wasMasked = false;  // No interrupt could have come at `from`.
    bool wasDelivered = true;
    u64 handler = 0;

    // The history fills in the rest.
    bool followsReturn = false;  // A handler has returned since the record before.
    u64 step = 0;
    u64 repeats = 0;  // It came again so often, from the same place and with nothing between.
    u64 lastStep = 0;
    u64 period = 0;  // Steps between the last two times.
};

// The latest exceptions and interrupts of a CPU. They are no part of its state.
class ExceptionHistory {
public:
    static constexpr unsigned kCapacity = 64;

    void listen(std::function<void(const ExceptionRecord&)> listener) {
        listeners_.push_back(std::move(listener));
    }
    void dropLastListener() { listeners_.pop_back(); }
    void note(ExceptionRecord record, u64 step);
    void noteReturn() { hasReturned_ = true; }

    u64 total() const { return total_; }  // With the repeats.
    unsigned size() const { return count_ < kCapacity ? count_ : kCapacity; }
    // Age 0 is the latest.
    const ExceptionRecord& at(unsigned age) const { return records_[(count_ - 1 - age) % kCapacity]; }

private:
    std::array<ExceptionRecord, kCapacity> records_;
    u64 count_ = 0;
    u64 total_ = 0;
    bool hasReturned_ = false;
    std::vector<std::function<void(const ExceptionRecord&)>> listeners_;
};

}  // namespace glassbox::emu
