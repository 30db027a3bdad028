#include "cpu/arm/a64/decoder.h"

#include <catch2/catch.hpp>
#include <random>

#include "cpu/arm/a32/decoder.h"

namespace glassbox::arm {

namespace {
constexpr Encoding kSample{"sf:1 0110x0 nonzero:1 imm:s19 rt:5"};
constexpr Encoding kInPieces{"010001 op:2 rd:1 rm:4 rd:3"};

template <typename Row>
std::string overlapsIn(std::span<const Row> rows) {
    std::string overlaps;
    for (const Row& first : rows) {
        for (const Row& second : rows) {
            if (&first < &second && first.pattern.overlaps(second.pattern)) {
                overlaps.append(first.name).append(" and ").append(second.name).append("\n");
            }
        }
    }
    return overlaps;
}

template <typename Row>
void checkLookup(std::span<const Row> rows, const Row* (*decode)(u32)) {
    std::mt19937 random{1};
    for (const Row& row : rows) {
        INFO(row.name);
        for (unsigned round = 0; round < 20; ++round) {
            const u32 word = row.pattern.bits | (random() & ~row.pattern.mask);
            REQUIRE((decode(word) == &row) == row.pattern.matches(word));
        }
    }
}
}  // namespace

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

TEST_CASE("a 16-bit encoding has a field in two pieces") {
    const Fields<kInPieces> move{0x46a5};  // mov sp, r4
    CHECK(move["rd"] == 13);
    CHECK(move.valueOr("rm", 99) == 4);
    CHECK(move.valueOr("rn", 99) == 99);
    CHECK(kInPieces.where("rd=1101").matches(0x46a5));
    CHECK_FALSE(kInPieces.where("rd=1101").matches(0x146a5));
}

TEST_CASE("no two rows of an instruction set take the same word") {
    CHECK_THAT(overlapsIn(a64::allRows()), Catch::Equals(""));
    for (const a32::Rows rows : {a32::allRows().arm, a32::allRows().wide, a32::allRows().narrow}) {
        CHECK_THAT(overlapsIn(rows), Catch::Equals(""));
    }
}

TEST_CASE("the lookup finds each row from its words") {
    checkLookup(a64::allRows(), a64::decode);
    checkLookup(a32::allRows().arm, a32::decodeArm);
    checkLookup(a32::allRows().wide, a32::decodeThumb);
    checkLookup(a32::allRows().narrow, a32::decodeThumb);
}

}  // namespace glassbox::arm
