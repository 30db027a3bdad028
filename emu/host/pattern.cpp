#include "emu/host/pattern.h"

#include <re2/re2.h>

#include "emu/base/input_error.h"

namespace glassbox::emu {

Pattern::Pattern(std::string_view source) {
    if (source.empty()) {
        throw InputError("an empty pattern would match any output");
    }
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);
    options.set_log_errors(false);
    compiled_ = std::make_shared<const RE2>(std::string(source), options);
    if (!compiled_->ok()) {
        const std::string& error = compiled_->error();  // The cause, a colon, and a part of the pattern.
        throw InputError("not a regular expression: " + error.substr(0, error.find(':')));
    }
}

bool Pattern::occursIn(std::string_view line, std::size_t first, std::size_t end) const {
    return compiled_->Match({line.data(), line.size()}, first, end, RE2::UNANCHORED, nullptr, 0);
}

}  // namespace glassbox::emu
