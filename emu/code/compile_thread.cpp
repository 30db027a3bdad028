#include "emu/code/compile_thread.h"

#include "emu/base/without_signals.h"

namespace glassbox::emu {

namespace {

// Cold code comes in bursts, and a sleeping thread takes longer to wake than a region takes to compile.
constexpr std::chrono::microseconds kTimeAwake{500};
// Waking a thread costs the waker several microseconds, so jobs that nobody has asked for twice gather first.
constexpr std::size_t kJobsWorthWaking = 8;

// For at most kTimeAwake.
template <typename Condition>
void spinUntil(Condition holds) {
    const auto until = std::chrono::steady_clock::now() + kTimeAwake;
    while (!holds() && std::chrono::steady_clock::now() < until) {
        std::this_thread::yield();
    }
}

auto find(CompileThread::Jobs& jobs, const CompileJob& job) {
    return std::ranges::find_if(jobs, [&](const CompileJob& each) { return &each == &job; });
}

}  // namespace

CompileThread::~CompileThread() {
    if (thread_.joinable()) {
        std::unique_lock lock{mutex_};
        isEnding_ = true;
        lock.unlock();
        hasWork_.notify_one();
        thread_.join();
    }
}

void CompileThread::submit(Jobs jobs) {
    if (!thread_.joinable()) {
        const WithoutSignals quiet;
        thread_ = std::thread{&CompileThread::work, this};
    }
    std::unique_lock lock{mutex_};
    waiting_.splice(waiting_.end(), jobs);
    submissions_.fetch_add(1, std::memory_order_relaxed);
    if (waiting_.size() == kJobsWorthWaking) {
        lock.unlock();
        hasWork_.notify_one();
    }
}

void CompileThread::hurry(const CompileJob& job) {
    std::unique_lock lock{mutex_};
    if (job.isWaiting) {
        waiting_.splice(waiting_.begin(), waiting_, job.place);
        lock.unlock();
        hasWork_.notify_one();
    }
}

void CompileThread::await(const CompileJob& job) {
    hurry(job);
    spinUntil([&] { return hasFinished(); });
    std::unique_lock lock{mutex_};
    hasResults_.wait(lock, [&] { return !job.isWaiting && find(active_, job) == active_.end(); });
}

CompileThread::Jobs CompileThread::takeFinished() {
    const std::scoped_lock lock{mutex_};
    hasFinished_.store(false, std::memory_order_relaxed);
    return std::move(finished_);
}

void CompileThread::dropAll() {
    std::unique_lock lock{mutex_};
    waiting_.clear();
    hasResults_.wait(lock, [&] { return active_.empty(); });
    finished_.clear();
}

void CompileThread::stayAwake(std::unique_lock<std::mutex>& lock) {
    const unsigned seen = submissions_.load(std::memory_order_relaxed);
    lock.unlock();
    spinUntil([&] { return submissions_.load(std::memory_order_relaxed) != seen || isCrowded(); });
    lock.lock();
}

void CompileThread::work() {
    std::unique_lock lock{mutex_};
    for (;;) {
        if (waiting_.empty()) {
            isBusy_.store(false, std::memory_order_relaxed);
            stayAwake(lock);
        }
        hasWork_.wait(lock, [&] { return isEnding_ || !waiting_.empty(); });
        if (isEnding_) {
            return;
        }
        isBusy_.store(true, std::memory_order_relaxed);
        active_.splice(active_.end(), waiting_, waiting_.begin());
        active_.front().isWaiting = false;
        lock.unlock();
        compiler_.perform(active_.front());
        lock.lock();
        finished_.splice(finished_.end(), active_);
        hasFinished_.store(true, std::memory_order_relaxed);
        hasResults_.notify_one();
    }
}

}  // namespace glassbox::emu
