#include "frontend/cli/time_flags.h"

#include "emu/input_error.h"
#include "frontend/cli/property_list.h"

namespace glassbox::cli {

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

// The clock always follows virtual time, and so loses no tick.
void setRtc(emu::Host::Options& options, std::string_view text) {
    const PropertyList list{text};
    list.allowOnly("base clock driftfix");
    list.choice("clock", "host rt vm");
    list.choice("driftfix", "none slew");
    if (const std::optional<std::string> base = list.text("base")) {
        options.usesLocalTime = base == "localtime";
        options.date = base == "utc" || base == "localtime" ? std::nullopt : std::optional{parseDate(*base)};
    }
}

void setCounting(emu::Host::Options& options, std::string_view text) {
    const PropertyList list{text, "shift"};
    if (list.text("rr")) {
        throw emu::InputError("use --record FILE and --replay FILE");
    }
    list.allowOnly("shift sleep align");
    list.choice("shift", "0 auto");
    list.choice("align", "off");
    options.sleeps = list.isOn("sleep").value_or(true);
}

}  // namespace

std::vector<Flag> timeFlags(emu::Host::Options& options) {
    using Value = std::string_view;
    return {
        {"-seed", "N", "fix all entropy and the date",
         [&options](Value value) { options.seed = parseCount(value); }},
        {"-rtc", "base=DATE", "the date at power-on: utc, localtime or 2006-06-17T16:01:21",
         [&options](Value value) { setRtc(options, value); }},
        {"-icount", "0|auto,...", "a step always takes 1 ns; with sleep=off an idle guest does not wait",
         [&options](Value value) { setCounting(options, value); }},
    };
}

}  // namespace glassbox::cli
