#pragma once

#include <memory>
#include <string>

#include "emu/base/state_visitor.h"

struct XXH3_state_s;

namespace glassbox::emu {

// Hashes all the state that it is shown, names included, with XXH3.
class Digest final : public StateVisitor {
public:
    Digest();

    void bytes(std::string_view name, std::span<u8> field) override;
    void enter(std::string_view group) override;
    void leave() override;

    // 128 bits.
    std::string hex() const;

private:
    void add(const void* data, u64 size);

    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> hash_;
};

class Machine;
std::string digestOf(Machine& machine);

}  // namespace glassbox::emu
