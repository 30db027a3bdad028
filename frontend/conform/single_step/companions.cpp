#include "frontend/conform/single_step/companions.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/debug/text.h"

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
        const std::string hash = emu::lowerCase(emu::trimmed(line->substr(0, line->find('#'))));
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
    for (std::string& field : fields) {
        field = std::string{emu::trimmed(field)};
    }
    return fields;
}

// The 80386 set has this in place of metadata.json.
FlagMasks readOpcodeTable(Input& input) {
    const std::vector<std::string> names = csvFields(emu::lowerCase(input.nextLine().value_or("")));
    const auto columnOf = [&](const char* name) -> std::size_t {
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) {
            input.fail(
                fmt::format("its first line must name the columns, with commas between; it lacks {}", name));
        }
        return found - names.begin();
    };
    const std::size_t opcode = columnOf("op"), extension = columnOf("ex"), flags = columnOf("f_umask");
    FlagMasks masks;
    while (const std::optional<std::string_view> line = input.nextLine()) {
        std::vector<std::string> fields = csvFields(*line);
        fields.resize(names.size());
        if (fields[flags].empty()) {
            continue;
        }
        const std::optional<u64> mask = emu::parseNumber(fields[flags], 16);
        if (!mask || *mask > UINT16_MAX) {
            input.failAtLine(
                fmt::format("f_umask is {}; expected 16 bits, such as 0xFFEF", emu::quote(fields[flags])));
        }
        masks[fields[opcode] + (fields[extension].empty() ? "" : ".") + fields[extension]] = *mask;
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
