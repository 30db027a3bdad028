#include "emu/host/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "emu/base/without_signals.h"

namespace glassbox::emu {

void inParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            work(index);
        }
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency())) {
        const WithoutSignals withoutSignals;
        others.push_back(std::async(std::launch::async, takeTurns));
    }
    takeTurns();
    std::ranges::for_each(others, &std::future<void>::get);
}

}  // namespace glassbox::emu
