#include "devices/virtio/entropy.h"
#include "ir/hash.h"

#include <algorithm>
#include <random>

namespace glassbox::devices::virtio {

void Entropy::reset() {
    Function::reset();
    seed_ = inputs_.takeNumber(emu::channel::kEntropy);
    requestCount_ = 0;
}

void Entropy::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    v("seed", seed_)("requestCount", requestCount_);
}

u32 Entropy::serve(unsigned /*index*/, const Chain& chain) {
    std::vector<u8> bytes(std::min(chain.writable.size(), kMostBytesPerRequest));
    if (stream_ != nullptr) {
        stream_->fill(bytes);
    } else {
        // The standard fixes this generator's output, so it is the same on every host.
        std::mt19937_64 generator{seed_ + requestCount_++ * kGoldenRatio};
        std::ranges::generate(bytes, [&] { return static_cast<u8>(generator()); });
    }
    chain.writable.write(0, bytes);
    return bytes.size();
}

}  // namespace glassbox::devices::virtio
