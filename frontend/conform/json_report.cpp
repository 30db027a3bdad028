#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/conform/markup.h"
#include "frontend/conform/report.h"

namespace glassbox::conform {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

class JsonReport final : public ReportFile {
public:
    explicit JsonReport(const std::string& path) : file_("--json file", path, emu::File::Mode::Create) {}

    void add(const Result& result) override {
        if (result.isFailed()) {
            failures_.push_back({{"file", result.file},
                                 {"line", result.position},
                                 {"name", result.name},
                                 {"problems", result.problems},
                                 {"disassembly", result.disassembly},
                                 {"command", result.command}});
        }
    }

    void finish(const Summary& summary) override {
        const Counts& counts = summary.counts;
        writeText(file_, dump({{"passed", counts.passed},
                               {"failed", counts.failed},
                               {"skipped", counts.skipped},
                               {"failures", failures_},
                               {"skips", summary.skips},
                               {"errors", summary.errors}}) +
                             "\n");
    }

private:
    emu::File file_;
    Json failures_ = Json::array();
};

}  // namespace

std::unique_ptr<ReportFile> makeJsonReport(const std::string& path) {
    return std::make_unique<JsonReport>(path);
}

// It lives here because the JSON library is what mends UTF-8 for us.
std::string escapeMarkup(std::string_view text) {
    constexpr std::string_view kReplacement = "\ufffd";
    const bool isAscii = std::ranges::all_of(text, [](u8 letter) { return letter < 0x80; });
    std::string escaped;
    for (const char letter : isAscii ? std::string{text} : Json::parse(dump(text)).get<std::string>()) {
        if (std::string_view{"<>&\"'\t\r"}.find(letter) != std::string_view::npos) {
            escaped += "&#" + std::to_string(letter) + ";";
        } else if (static_cast<u8>(letter) < ' ' && letter != '\n') {
            escaped += kReplacement;
        } else {
            escaped += letter;
        }
        if (escaped.ends_with("\ufffe") || escaped.ends_with("\uffff")) {
            escaped.back() = kReplacement.back();
        }
    }
    return escaped;
}

}  // namespace glassbox::conform
