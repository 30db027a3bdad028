#pragma once

#include <catch2/catch.hpp>
#include <vector>

#include "emu/code/executor.h"

namespace glassbox::test {

inline std::vector<emu::Engine> engines() {
    REQUIRE(emu::hostSupportsJit());
    return {emu::Engine::Interpreter, emu::Engine::Jit};
}

inline const char* nameOf(emu::Engine engine) { return engine == emu::Engine::Jit ? "jit" : "interpreter"; }

}  // namespace glassbox::test

#define GLASSBOX_ENGINE_TEST(name, body)                                     \
    static void body(glassbox::emu::Engine engine);                          \
    TEST_CASE(name) {                                                        \
        const auto engine = GENERATE(from_range(glassbox::test::engines())); \
        INFO(glassbox::test::nameOf(engine));                                \
        body(engine);                                                        \
    }                                                                        \
    static void body(glassbox::emu::Engine engine)

// A test whose body runs once for each `engine`.
#define TEST_ON_EVERY_ENGINE(name) GLASSBOX_ENGINE_TEST(name, INTERNAL_CATCH_UNIQUE_NAME(onEngine))
