#include "cpu/arm/a64/decoder.h"

#include <catch2/catch.hpp>
#include <random>

namespace glassbox::arm {

namespace {
constexpr Encoding kSample{"sf:1 0110x0 nonzero:1 imm:s19 rt:5"};
}

TEST_CASE("an encoding gives its fixed bits and its fields") {
    CHECK(kSample.where("").mask == 0x7a000000);
    CHECK(kSample.where("").bits == 0x30000000);
    const Fields<kSample> cbnz{0xb5ffffe7};  // cbnz x7, .-4
    CHECK(cbnz["rt"] == 7);
    CHECK(cbnz.isSet("nonzero"));
    CHECK(cbnz.signedValue("imm") == -1);
}

TEST_CASE("conditions narrow a pattern, and a != makes room for another row") {
    const Pattern notZr = kSample.where("sf=1 rt!=11111");
    CHECK(notZr.matches(0xb4000007));
    CHECK_FALSE(notZr.matches(0x34000007));
    CHECK_FALSE(notZr.matches(0xb400001f));
    CHECK_FALSE(notZr.overlaps(kSample.where("rt=11111")));
    CHECK(notZr.overlaps(kSample.where("rt=1111x")));
    CHECK_THROWS(kSample.where("rd=00000"));
    CHECK_THROWS(kSample.where("rt=0"));
}

TEST_CASE("no two A64 rows take the same word") {
    const a64::Rows rows = a64::allRows();
    std::string overlaps;
    for (const a64::Row& first : rows) {
        for (const a64::Row& second : rows) {
            if (&first < &second && first.pattern.overlaps(second.pattern)) {
                overlaps.append(first.name).append(" and ").append(second.name).append("\n");
            }
        }
    }
    CHECK_THAT(overlaps, Catch::Equals(""));
}

TEST_CASE("the lookup finds each row from its words") {
    std::mt19937 random{1};
    for (const a64::Row& row : a64::allRows()) {
        for (unsigned round = 0; round < 20; ++round) {
            const u32 word = row.pattern.bits | (random() & ~row.pattern.mask);
            REQUIRE((a64::decode(word) == &row) == row.pattern.matches(word));
        }
    }
}

}  // namespace glassbox::arm
