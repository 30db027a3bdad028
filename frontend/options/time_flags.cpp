#include "frontend/options/time_flags.h"

#include <fmt/core.h>

#include "emu/base/input_error.h"
#include "frontend/base/property_list.h"

namespace glassbox::frontend {

namespace {

i64 parseDate(const std::string& text) {
    using namespace std::chrono;
    unsigned y = 0, m = 0, d = 0, hour = 0, minute = 0, second = 0;
    const bool fits = scans(text, "%4u-%2u-%2u%n", &y, &m, &d) ||
                      scans(text, "%4u-%2u-%2uT%2u:%2u:%2u%n", &y, &m, &d, &hour, &minute, &second);
    const year_month_day date{year(static_cast<int>(y)), month(m), day(d)};
    if (!fits || !date.ok() || y < 1970 || y > 2099 || hour > 23 || minute > 59 || second > 59) {
        throw emu::InputError(
            "expected base=utc, localtime, or a date from 1970 to 2099 such as 2006-06-17T16:01:21");
    }
    return (sys_days{date}.time_since_epoch() + hours(hour) + minutes(minute) + seconds(second)).count();
}

// Periodic interrupts follow virtual time, so none is lost that driftfix= could make up for.
void setRtc(emu::Host::Options& options, std::string_view text) {
    const PropertyList list{text};
    list.allowOnly("base clock driftfix");
    if (const std::optional<unsigned> source = list.choice("clock", "vm host rt")) {
        options.time.dateSource = static_cast<emu::TimeOptions::DateSource>(*source);
    }
    list.choice("driftfix", "none slew");
    if (const std::optional<std::string> base = list.text("base")) {
        options.usesLocalTime = base == "localtime";
        options.date = base == "utc" || base == "localtime" ? std::nullopt : std::optional{parseDate(*base)};
    }
}

void setCounting(emu::TimeOptions& time, std::string_view text) {
    const PropertyList list{text, "shift"};
    if (list.text("rr")) {
        throw emu::InputError("use --record FILE and --replay FILE");
    }
    list.allowOnly("shift sleep align");
    const bool isAuto = list.text("shift") == "auto";
    time.shift = isAuto ? std::nullopt : list.number("shift");
    time.sleeps = list.isOn("sleep").value_or(true);
    time.aligns = list.isOn("align").value_or(false);
    time.isFixed = !isAuto || !time.sleeps;
    if (time.shift > emu::TimeOptions::kMostShift) {
        throw emu::InputError(
            fmt::format("expected shift=auto, or from 0 to {}", emu::TimeOptions::kMostShift));
    }
    if (time.aligns && (!time.shift || !time.sleeps)) {
        throw emu::InputError("align=on needs a number for shift=, and does not go with sleep=off");
    }
}

}  // namespace

std::vector<Flag> timeFlags(emu::Host::Options& options) {
    using Value = std::string_view;
    return {
        {"-seed", "N", "fix all entropy, the date and the clock, so that the run repeats",
         [&options](Value value) { options.seed = parseCount(value); }},
        {"-rtc", "base=DATE,...",
         "the date at power-on: utc, localtime or 2006-06-17T16:01:21; also clock=host|rt|vm",
         [&options](Value value) { setRtc(options, value); }},
        {"-icount", "N|auto,...", "a step takes 2^N ns, instead of keeping real time; also sleep= and align=",
         [&options](Value value) { setCounting(options.time, value); }},
    };
}

}  // namespace glassbox::frontend
