#include "cpu/x86/simd/tables.h"

#include <map>
#include <string_view>

namespace glassbox::x86 {
namespace {

std::vector<Row> vexRowsFor(const std::vector<Rows>& tables) {
    std::map<std::string_view, Row> named;
    for (const Rows table : tables) {
        for (const Row& row : table) {
            named.emplace(ZydisMnemonicGetString(row.mnemonic), row);
        }
    }
    std::vector<Row> rows;
    for (unsigned code = 0; code <= ZYDIS_MNEMONIC_MAX_VALUE; ++code) {
        const auto mnemonic = static_cast<ZydisMnemonic>(code);
        const std::string_view name = ZydisMnemonicGetString(mnemonic);
        if (name.starts_with("vfm") || name.starts_with("vfnm")) {
            rows.push_back({mnemonic, translateFused});
        } else if (const auto twin = named.find(name.substr(1));
                   name.starts_with('v') && twin != named.end()) {
            rows.push_back({mnemonic, twin->second.translate});
        }
    }
    return rows;
}

}  // namespace

std::vector<Rows> simdTables() {
    std::vector tables{floatControlRows(), vectorMoveRows(), shuffleRows(),
                       integerRows(),      textRows(),       floatRows()};
    static const std::vector<Row> kVexRows = vexRowsFor(tables);
    tables.insert(tables.end(), {kVexRows, imageRows(), xsaveRows(), shaRows(), sse4aRows(), x87MoveRows(),
                                 x87ArithmeticRows()});
    return tables;
}

}  // namespace glassbox::x86
