#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "emu/code/compile_job.h"

namespace glassbox::emu {

// Compiles while the interpreter goes on. When code arrives makes no difference to the guest.
class CompileThread {
public:
    using Jobs = std::list<CompileJob>;

    explicit CompileThread(Compiler& compiler) : compiler_(compiler) {}
    CompileThread(const CompileThread&) = delete;
    CompileThread& operator=(const CompileThread&) = delete;
    ~CompileThread();

    void submit(Jobs jobs);
    // Puts it first, if it is still waiting.
    void hurry(const CompileJob& job);
    void await(const CompileJob& job);
    bool hasFinished() const { return hasFinished_.load(std::memory_order_relaxed); }
    Jobs takeFinished();
    bool isBusy() const { return isBusy_.load(std::memory_order_relaxed); }
    // While the CPUs want every core, the thread sleeps as soon as it has no job.
    void setCrowded(bool isCrowded) { isCrowded_.store(isCrowded, std::memory_order_relaxed); }
    bool isCrowded() const { return isCrowded_.load(std::memory_order_relaxed); }
    // Afterwards the compiler is idle.
    void dropAll();

private:
    void stayAwake(std::unique_lock<std::mutex>& lock);
    void work();

    Compiler& compiler_;
    std::mutex mutex_;
    std::condition_variable hasWork_, hasResults_;
    Jobs waiting_, active_, finished_;
    bool isEnding_ = false;
    std::atomic<unsigned> submissions_ = 0;
    alignas(64) std::atomic<bool> hasFinished_ = false;
    std::atomic<bool> isBusy_ = false, isCrowded_ = false;
    std::thread thread_;  // Started by the first job.
};

}  // namespace glassbox::emu
