// The op reference in docs/reference/ir.md is what ops.inc makes.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

#include "ir/signature.h"

namespace glassbox::ir {
namespace {

std::string contentsOf(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream{path}.rdbuf();
    return text.str();
}

std::string syntaxOf(const OpInfo& row) {
    std::vector<std::string> parts;
    for (unsigned index = 0; index < row.operandCount; ++index) {
        parts.push_back(row.rounds() && index + 1 == row.operandCount ? "[ROUNDING]"
                                                                      : fmt::format("%{}", index + 1));
    }
    const auto lead = [&](const char* word) { parts.emplace(parts.begin(), word); };
    switch (row.attribute) {
        case Attribute::Plain:
        case Attribute::Mirror: break;
        case Attribute::Literal: lead("NUMBER"); break;
        case Attribute::Offset: lead("OFFSET"); break;
        case Attribute::Slot: lead("SLOT"); break;
        case Attribute::Array: lead("ARRAY"); break;
        case Attribute::Helper: lead("HELPER"); break;
        case Attribute::ExitKind: lead("KIND"); break;
        case Attribute::Predicate: lead("PREDICATE"); break;
        case Attribute::Function: lead("FUNCTION"); break;
        case Attribute::Command: lead("COMMAND"); break;
        case Attribute::Relations: lead("RELATIONS"); [[fallthrough]];
        case Attribute::Policy: parts.emplace_back("[POLICY]"); break;
        case Attribute::Access: parts.emplace_back("[ACCESS]"); break;
        case Attribute::Lane: parts.emplace_back("LANE"); break;
        case Attribute::Number: parts.emplace_back("NUMBER"); break;
        case Attribute::TwoEdges: parts.emplace_back("EDGE"); [[fallthrough]];
        case Attribute::OneEdge: parts.emplace_back(&row == &info(Op::Call) ? "EDGE, OFFSET" : "EDGE"); break;
    }
    return fmt::format("{}{}{}{}{}", row.text, parts.empty() ? "" : " ", fmt::join(parts, ", "),
                       leavesTypeOpen(row.result) ? " : TYPE" : "", row.has(kMapped) ? " [MAP]" : "");
}

std::string rowOf(const OpInfo& row) {
    std::vector<std::string_view> operands;
    for (unsigned index = 0; index < row.operandCount - (row.rounds() ? 1U : 0U); ++index) {
        operands.push_back(describe(row.operands[index]));
    }
    return fmt::format("| `{}` | {} | {} | {}{}{} |\n", syntaxOf(row), fmt::join(operands, "; "),
                       row.result == Shape::None ? "" : describe(row.result), row.meaning,
                       row.has(kFaults) ? " *Can fault.*" : "", row.has(kRaises) ? " *Raises flags.*" : "");
}

// A comment just above a row of ops.inc is a heading.
std::string reference() {
    std::istringstream source{contentsOf(SOURCE_ROOT "/ir/ops.inc")};
    std::string text, previous;
    const OpInfo* row = kOps.data();
    for (std::string line; std::getline(source, line); previous = line) {
        if (!line.starts_with("OP(")) {
            continue;
        }
        if (previous.starts_with("// ")) {
            text += fmt::format("\n### {}\n\n| Op | Operands | Result | Meaning |\n|---|---|---|---|\n",
                                previous.substr(3));
        }
        // These two have no line of their own in the text.
        text += row == &info(Op::Param) || row == &info(Op::Result) ? "" : rowOf(*row);
        ++row;
    }
    return text;
}

TEST_CASE("the op reference is current") {
    const std::string path = SOURCE_ROOT "/docs/reference/ir.md";
    const std::string marker =
        "<!-- Made from ir/ops.inc: GLASSBOX_UPDATE_DOCS=1 build/release/tests/ir/test_ir '*op reference*' "
        "-->\n";
    const std::string page = contentsOf(path);
    REQUIRE(page.find(marker) != std::string::npos);
    const std::string current = page.substr(0, page.find(marker)) + marker + reference();
    if (std::getenv("GLASSBOX_UPDATE_DOCS") != nullptr) {
        std::ofstream{path} << current;
    }
    INFO(marker);
    CHECK((contentsOf(path) == current));
}

}  // namespace
}  // namespace glassbox::ir
