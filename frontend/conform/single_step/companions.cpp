#include "frontend/conform/single_step/companions.h"

#include <algorithm>
#include <charconv>

namespace glassbox::conform::single_step {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> findNear(const fs::path& file, const char* name) {
    for (const fs::path& folder : {file.parent_path(), file.parent_path() / ".."}) {
        if (std::error_code error; fs::exists(folder / name, error)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

std::set<std::string> readRevocations(Input& input) {
    std::set<std::string> hashes;
    while (const std::optional<std::string_view> line = input.nextLine()) {
        const std::string hash = lowerCase(std::string{trimmed(line->substr(0, line->find('#')))});
        if (hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
            input.failAtLine("expected a hash in hex");
        }
        hashes.insert(hash);
    }
    hashes.erase("");
    return hashes;
}

std::vector<std::string> csvFields(std::string_view line) {
    std::vector<std::string> fields(1);
    bool isQuoted = false;
    for (const char letter : line) {
        if (letter == '"') {
            isQuoted = !isQuoted;
        } else if (letter == ',' && !isQuoted) {
            fields.emplace_back();
        } else {
            fields.back() += letter;
        }
    }
    return fields;
}

// The 80386 set has this in place of metadata.json.
FlagMasks readOpcodeTable(Input& input) {
    const std::vector<std::string> names = csvFields(input.nextLine().value_or(""));
    FlagMasks masks;
    while (const std::optional<std::string_view> line = input.nextLine()) {
        const std::vector<std::string> fields = csvFields(*line);
        const auto field = [&](const char* name) {
            const std::size_t column = std::ranges::find(names, name) - names.begin();
            return column < std::min(names.size(), fields.size()) ? fields[column] : "";
        };
        const std::string text = lowerCase(field("f_umask"));
        u16 mask = 0;
        if (text.starts_with("0x") &&
            std::from_chars(&text[2], text.data() + text.size(), mask, 16).ec == std::errc{}) {
            masks[field("op") + (field("ex").empty() ? "" : ".") + field("ex")] = mask;
        }
    }
    return masks;
}

}  // namespace

Companions::Companions(const fs::path& testFile) {
    if (const auto list = findNear(testFile, "revocation_list.txt")) {
        Input input{"revocation list", *list};
        revoked = readRevocations(input);
    }
    if (const auto metadata = findNear(testFile, "metadata.json")) {
        Input input{"metadata", *metadata};
        flagMasks = readMetadata(input);
    } else if (const auto table = findNear(testFile, "80386.csv")) {
        Input input{"metadata", *table};
        flagMasks = readOpcodeTable(input);
    }
}

}  // namespace glassbox::conform::single_step
