// The short form of scripts/fuzz: each target's seeds, and random changes to them.

#include <catch2/catch.hpp>
#include <random>

#include "tests/hardening/target.h"

namespace glassbox::hardening {

TEST_CASE("no input harms a target") {
    const char* scale = std::getenv("GLASSBOX_FUZZ_SCALE");
    const unsigned rounds = 200 * (scale != nullptr ? std::stoi(scale) : 1);
    for (const Target& target : targets()) {
        DYNAMIC_SECTION(target.name) {
            std::mt19937 random{Catch::rngSeed()};
            const std::vector<Bytes> seeds = target.seeds();
            unsigned taken = 0;
            for (unsigned round = 0; round < rounds; ++round) {
                Bytes input = seeds[round % seeds.size()];
                for (unsigned changes = round < seeds.size() ? 0 : 1 << random() % 9; changes > 0;
                     --changes) {
                    const std::size_t place = random() % input.size();
                    input[place] = random();
                }
                CAPTURE(round);
                REQUIRE_NOTHROW(taken += attempt(target, input) ? 1 : 0);
            }
            CHECK(taken >= seeds.size());
        }
    }
}

}  // namespace glassbox::hardening
