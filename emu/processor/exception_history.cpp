#include "emu/processor/exception_history.h"

#include <fmt/format.h>

#include <utility>

namespace glassbox::emu {

std::string Reason::text() const {
    return fmt::format(fmt::runtime(format), values[0], values[1], values[2], name);
}

void ExceptionHistory::note(ExceptionRecord record, u64 step) {
    step += stepsOfOtherCpus_;
    record.step = record.lastStep = step;
    record.followsReturn = std::exchange(log_.returnsAtLatest, log_.returns) != log_.returns;
    ExceptionRecord& latest = log_.records[(log_.count - 1) % kCapacity];
    if (log_.count != 0 && latest.from == record.from && latest.code == record.code &&
        latest.detail == record.detail && latest.kind == record.kind && latest.handler == record.handler) {
        ++latest.repeats;
        latest.period = step - std::exchange(latest.lastStep, step);
    } else {
        log_.records[log_.count++ % kCapacity] = record;
    }
    ++log_.total;
    for (const auto& listener : listeners_) {
        listener(record);
    }
}

}  // namespace glassbox::emu
