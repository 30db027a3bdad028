#include "emu/base/random_stream.h"

#include <sodium.h>

#include <stdexcept>

namespace glassbox::emu {

static_assert(sizeof(RandomStream::Key) == crypto_stream_chacha20_KEYBYTES &&
              sizeof(u64) == crypto_stream_chacha20_NONCEBYTES);

RandomStream::RandomStream() {
    if (sodium_init() < 0) {
        throw std::runtime_error("libsodium does not start");
    }
}

void RandomStream::fill(std::span<u8> bytes) {
    if (!bytes.empty()) {
        crypto_stream_chacha20(bytes.data(), bytes.size(), reinterpret_cast<const u8*>(&draws_),
                               reinterpret_cast<const u8*>(key_.data()));
        ++draws_;
    }
}

u64 RandomStream::number() {
    u64 value = 0;
    fill({reinterpret_cast<u8*>(&value), sizeof value});
    return value;
}

}  // namespace glassbox::emu
