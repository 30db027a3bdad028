#include "frontend/conform/suite.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

namespace glassbox::conform {

namespace {

constexpr std::size_t kBatchTests = 128;

// Neighbouring tests of a file, which one thread reads and then runs.
struct Batch {
    std::vector<Result> results;
    std::optional<std::string> error;  // It came after the results.
    double progress = 0;               // Through the file.
    bool isDone = false;
};

struct OpenFile {
    explicit OpenFile(const FoundFile& file) : found(file) {}

    const FoundFile& found;
    std::optional<TestFile> tests;
    bool isBeingRead = false;
    bool hasEnded = false;
    bool hasFailed = false;
    std::deque<Batch> batches;  // Those that the report has not yet heard of.
};

// Threads share the earliest file, and open another only while each is being read. With the limits on how
// far they run ahead, that keeps memory independent of the size of the suite.
class Scheduler {
public:
    Scheduler(const std::vector<FoundFile>& files, const RunOptions& options, Report& report)
        : files_(files), options_(options), report_(report) {}

    void work() {
        Judge judge{options_};
        std::unique_lock lock{mutex_};
        try {
            while (!fault_ && (opened_ < files_.size() || !open_.empty())) {
                if (OpenFile* file = choose()) {
                    runBatch(*file, judge, lock);
                    deliver();
                    changed_.notify_all();
                } else {
                    changed_.wait(lock);
                }
            }
        } catch (...) {
            if (!lock) {
                lock.lock();
            }
            fault_ = std::current_exception();
            changed_.notify_all();
        }
    }

    void rethrowFault() const {
        if (fault_) {
            std::rethrow_exception(fault_);
        }
    }

private:
    OpenFile* choose() {
        for (OpenFile& file : open_) {
            if (!file.isBeingRead && !file.hasEnded && file.batches.size() < 4 * options_.jobs + 16) {
                return &file;
            }
        }
        return opened_ < files_.size() && open_.size() < 2 * options_.jobs
                   ? &open_.emplace_back(files_[opened_++])
                   : nullptr;
    }

    std::vector<Test> read(OpenFile& file, Batch& batch) const {
        std::vector<Test> tests;
        try {
            if (!file.tests) {
                file.tests.emplace(file.found, options_.selection);
            }
            for (std::optional<Test> test; tests.size() < kBatchTests && (test = file.tests->next());) {
                tests.push_back(std::move(*test));
            }
            batch.progress = file.tests->progress();
        } catch (const emu::InputError& error) {
            batch.error = error.what();
        }
        return tests;
    }

    void runBatch(OpenFile& file, Judge& judge, std::unique_lock<std::mutex>& lock) {
        Batch& batch = file.batches.emplace_back();
        file.isBeingRead = true;
        lock.unlock();
        std::vector<Test> tests = read(file, batch);
        lock.lock();
        file.isBeingRead = false;
        file.hasEnded |= tests.size() < kBatchTests;
        changed_.notify_all();
        lock.unlock();
        try {
            for (Test& test : tests) {
                batch.results.push_back(judge.judge(std::move(test), *file.tests, file.found.path));
            }
        } catch (const emu::InputError& error) {
            batch.error = error.what();
        }
        lock.lock();
        file.hasEnded |= batch.error.has_value();
        batch.isDone = true;
    }

    void tell(OpenFile& file, const Batch& batch) {
        for (const Result& result : batch.results) {
            report_.add(result);
        }
        if (batch.error) {
            report_.error(*batch.error);
            file.hasFailed = true;
        }
        report_.showProgress((opened_ - open_.size() + batch.progress) / files_.size());
    }

    void deliver() {
        for (; !open_.empty(); open_.pop_front()) {
            OpenFile& file = open_.front();
            for (; !file.batches.empty() && file.batches.front().isDone; file.batches.pop_front()) {
                if (!file.hasFailed) {
                    tell(file, file.batches.front());
                }
            }
            if (!file.hasEnded || !file.batches.empty()) {
                return;
            }
        }
    }

    const std::vector<FoundFile>& files_;
    const RunOptions& options_;
    Report& report_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t opened_ = 0;
    std::list<OpenFile> open_;
    std::exception_ptr fault_;
};

}  // namespace

void runSuite(const std::vector<FoundFile>& files, const RunOptions& options, Report& report) {
    Scheduler scheduler{files, options, report};
    {
        std::vector<std::jthread> helpers;
        for (unsigned job = 1; job < options.jobs; ++job) {
            helpers.emplace_back([&] { scheduler.work(); });
        }
        scheduler.work();
    }
    report.hideProgress();
    scheduler.rethrowFault();
}

}  // namespace glassbox::conform
