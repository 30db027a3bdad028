#include "emu/machine/digest.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "emu/machine/machine.h"

namespace glassbox::emu {

Digest::Digest() : hash_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
    if (!hash_) {
        throw std::bad_alloc();
    }
    XXH3_128bits_reset(hash_.get());
}

// The size goes first, so that no two sequences of fields give the same stream.
void Digest::add(const void* data, u64 size) {
    XXH3_128bits_update(hash_.get(), &size, sizeof size);
    XXH3_128bits_update(hash_.get(), data, size);
}

void Digest::bytes(std::string_view name, std::span<u8> field) {
    enter(name);
    add(field.data(), field.size());
    leave();
}

void Digest::enter(std::string_view group) { add(group.data(), group.size()); }

void Digest::leave() { add(nullptr, 0); }

std::string Digest::hex() const {
    const XXH128_hash_t value = XXH3_128bits_digest(hash_.get());
    return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

std::string digestOf(Machine& machine) {
    Digest digest;
    machine.visitState(digest);
    return digest.hex();
}

}  // namespace glassbox::emu
