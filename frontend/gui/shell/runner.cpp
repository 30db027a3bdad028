#include "frontend/gui/shell/runner.h"

#include <utility>

namespace glassbox::gui {

namespace {
constexpr std::size_t kMostUnreadOutput = 64 << 10;
}  // namespace

class Runner::Loan {
public:
    explicit Loan(Runner& runner) : runner_(runner) {
        want(true);
        runner_.mutex_.lock();
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
        want(false);
        runner_.mutex_.unlock();
        runner_.changed_.notify_one();
    }

private:
    void want(bool isWanted) {
        runner_.isWanted_ = isWanted;
        if (runner_.mailbox_ != nullptr) {
            runner_.mailbox_->setUrgent(isWanted);
        }
    }

    Runner& runner_;
};

Runner::Runner(emu::Debugger& debugger, emu::Mailbox* mailbox, std::function<void()> onStop)
    : debugger_(debugger), mailbox_(mailbox), onStop_(std::move(onStop)) {}

Runner::~Runner() {
    {
        const Loan loan(*this);
        isEnding_ = true;
    }
    thread_.join();
}

void Runner::borrow(const Task& task) {
    const Loan loan(*this);
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
    task(debugger_);
}

void Runner::noteOutputRead() {
    if (isHeldUp_) {
        const Loan loan(*this);
    }
}

bool Runner::mayAdvance() const { return !isWanted_ && !isHeldUp_ && debugger_.isRunning(); }

void Runner::work() {
    std::unique_lock lock(mutex_);
    while (!isEnding_) {
        isHeldUp_ = mailbox_ != nullptr && mailbox_->unreadOutput() > kMostUnreadOutput;
        if (!mayAdvance()) {
            changed_.wait(lock);
            continue;
        }
        try {
            debugger_.advance();
        } catch (...) {
            failure_ = std::current_exception();
            debugger_.pause();
        }
        if (!debugger_.isRunning()) {
            onStop_();
        }
    }
}

}  // namespace glassbox::gui
