// Fuzzes the target named by $TARGET. Its seeds are first put into the folder $CORPUS.

#include <fmt/core.h>

#include <algorithm>

#include "emu/host/file.h"
#include "tests/hardening/target.h"

namespace glassbox::hardening {
namespace {

const Target& chosen() {
    static const std::vector<Target> all = targets();
    const char* name = std::getenv("TARGET");
    const auto found = std::ranges::find(all, name != nullptr ? name : "", &Target::name);
    if (found == all.end()) {
        std::ranges::for_each(all, [](const Target& each) { fmt::print("{}\n", each.name); });
        std::exit(name != nullptr ? 2 : 0);
    }
    return *found;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    unsigned count = 0;
    for (const Bytes& seed : chosen().seeds()) {
        if (const char* corpus = std::getenv("CORPUS")) {
            emu::File{"seed", fmt::format("{}/seed{}", corpus, count++), emu::File::Mode::Create}.write(seed);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const u8* data, std::size_t bytes) {
    attempt(chosen(), {data, bytes});
    return 0;
}

}  // namespace glassbox::hardening
