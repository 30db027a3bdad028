// Enters the code with IRETQ, and gets its final state from the signal that ends it.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <system_error>

#include "tests/differential/x86/machine.h"

namespace glassbox::x86::test {
namespace {

constexpr std::array kSignals{SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP};
constexpr std::array kGprPlaces{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
constexpr u64 kCode32 = 0x23, kFlatData = 0x2b, kCode64 = 0x33;  // Linux's selectors.

// In the order in which enter() pops it.
struct Entry {
    std::array<u64, 16> gpr;
    u64 rip, cs, flags, rsp, ss;
};

[[noreturn]] void enter(const Entry& entry, const VectorImage& vectors) {
    asm volatile(
        "push $0; popfq\n"  // IRETQ faults if earlier code has left NT set.
        "mov %k2, %%ds; mov %k2, %%es; xrstor64 %1; mov %0, %%rsp\n"
        ".irp name, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "pop %%\\name\n"
        ".endr\n"
        "iretq"
        :
        : "r"(&entry), "m"(vectors), "r"(kFlatData), "a"(7), "d"(0)
        : "memory");
    __builtin_unreachable();
}

std::span<u8> mapPages(u64 address, u64 bytes) {
    void* wanted = std::bit_cast<void*>(address);
    if (mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
             0) != wanted) {
        throw std::system_error(errno, std::generic_category(), "cannot map the pages of a case");
    }
    return {static_cast<u8*>(wanted), bytes};
}

// The signal handler finds this at the bottom of its stack.
struct Landing {
    sigjmp_buf resume;
    Snapshot end;
    std::array<u8, 1 << 16> stack;
};

void onSignal(int, siginfo_t*, void* opaque) {
    const auto& context = *static_cast<ucontext_t*>(opaque);
    auto& landing = *static_cast<Landing*>(context.uc_stack.ss_sp);
    const greg_t* registers = context.uc_mcontext.gregs;
    std::ranges::transform(kGprPlaces, landing.end.gpr.begin(), [=](int place) { return registers[place]; });
    landing.end.rip = registers[REG_RIP];
    landing.end.flags = registers[REG_EFL];
    landing.end.exception = static_cast<Exception>(registers[REG_TRAPNO]);
    std::memcpy(&landing.end.vectors, context.uc_mcontext.fpregs, sizeof(VectorImage));
    siglongjmp(landing.resume, 1);
}

class Host final : public Machine {
public:
    Host() {
        const stack_t stack{.ss_sp = &landing_, .ss_size = sizeof landing_};
        sigaltstack(&stack, &oldStack_);
        struct sigaction action {};
        action.sa_sigaction = onSignal;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
        for (unsigned index = 0; index < kSignals.size(); ++index) {
            sigaction(kSignals[index], &action, &oldActions_[index]);
        }
    }
    ~Host() override {
        for (unsigned index = 0; index < kSignals.size(); ++index) {
            sigaction(kSignals[index], &oldActions_[index], nullptr);
        }
        sigaltstack(&oldStack_, nullptr);
        munmap(code_.data(), kCodeBytes);
        munmap(data_.data(), kDataBytes);
    }

    void load(std::span<const u8> code) override {
        mprotect(code_.data(), kCodeBytes, PROT_READ | PROT_WRITE);
        fillCodePage(code_, code);
        mprotect(code_.data(), kCodeBytes, PROT_READ | PROT_EXEC);
    }

    Snapshot run(const Snapshot& start, bool is64Bit) override {
        std::memcpy(data_.data(), start.data.data(), kDataBytes);
        if (sigsetjmp(landing_.resume, 0) == 0) {
            enter({start.gpr, start.rip, is64Bit ? kCode64 : kCode32, start.flags, start.gpr[4], kFlatData},
                  start.vectors);
        }
        std::memcpy(landing_.end.data.data(), data_.data(), kDataBytes);
        return landing_.end;
    }

private:
    std::span<u8> code_ = mapPages(kCode, kCodeBytes);
    std::span<u8> data_ = mapPages(kData, kDataBytes);
    Landing landing_{};
    stack_t oldStack_{};
    std::array<struct sigaction, kSignals.size()> oldActions_{};
};

}  // namespace

void Machine::fillCodePage(std::span<u8> page, std::span<const u8> code) {
    std::ranges::fill(page, kHlt);
    std::ranges::copy(code, page.begin());
}

std::unique_ptr<Machine> makeHost() { return std::make_unique<Host>(); }

}  // namespace glassbox::x86::test
