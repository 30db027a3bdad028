#include "tests/cpu/fuzz/machine.h"

#include <unicorn/unicorn.h>

#include <cstring>
#include <stdexcept>

#include "cpu/arm/syndrome.h"

namespace glassbox::test::fuzz {
namespace {

constexpr u64 kTable = 0x76543000;  // Where no random address falls.
constexpr u64 kTableBytes = 0x1000;
constexpr u64 kLongestCode = 64;
constexpr u64 kUndefined = arm::syndrome(arm::ExceptionClass::Unknown);

std::array<u32, kLongestCode / 4> padded(const std::vector<u32>& code) {
    std::array<u32, kLongestCode / 4> words{};
    std::copy(code.begin(), code.end(), words.begin());
    return words;
}

void check(uc_err status) {
    if (status != UC_ERR_OK) {
        throw std::runtime_error(std::string{"unicorn: "} + uc_strerror(status));
    }
}

uc_engine* openUnicorn() {
    uc_engine* unicorn = nullptr;
    check(uc_open(UC_ARCH_ARM64, UC_MODE_ARM, &unicorn));
    return unicorn;
}

}  // namespace

Subject::Subject(std::string_view model, emu::Engine engine)
    : ram_(kDataBytes + kCodeBytes + kTableBytes),
      cpu_(*arm::findModel(model), clock_, bus_),
      executor_(bus_, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
    bus_.mapRam(kData, kDataBytes, 0);
    bus_.mapRam(kCode, kCodeBytes, kDataBytes);
    bus_.mapRam(kTable, kTableBytes, kDataBytes + kCodeBytes);
    cpu_.resetToFlatUserMode(kCode, kTable);
    constexpr u8 kReadOnly = 0x80;  // For the first block, so that no case rewrites its own code.
    ram_.modify(kDataBytes + kCodeBytes, 1)[0] |= kReadOnly;
    resetState_ = cpu_.state();
}

void Subject::load(const Case& c) {
    std::memcpy(ram_.modify(0, kDataBytes).data(), c.initial.data.data(), kDataBytes);
    std::memcpy(ram_.modify(kDataBytes, kLongestCode).data(), padded(c.code).data(), kLongestCode);
    arm::State& state = cpu_.state() = resetState_;
    std::copy_n(c.initial.x.begin(), state.x.size(), state.x.begin());
    state.sp = c.initial.x.back();
    state.vectors = c.initial.v;
    state.setNzcv(c.initial.nzcv);
    state.fpcr = c.initial.fpcr;
    state.setFpsr(c.initial.fpsr);
    cpu_.setPc(kCode);
}

bool Subject::step(unsigned count) {
    executor_.run(cpu_, count);
    return cpu_.state().el == 0;
}

Snapshot Subject::run(const Case& c) {
    load(c);
    const bool raised = !step(c.steps);
    const arm::State& state = cpu_.state();
    const std::span<const u8> data = ram_.view(0, kDataBytes);
    Snapshot result{
        .v = state.vectors,
        .nzcv = state.nzcv(),
        .fpcr = state.fpcr,
        .fpsr = state.fpsr(),
        .pc = raised ? state.elr : cpu_.pc(),
        .undefined = raised && state.esr == kUndefined,
        .aborted = raised && state.esr != kUndefined,
        .data = {data.begin(), data.end()},
    };
    std::copy(state.x.begin(), state.x.end(), result.x.begin());
    result.x.back() = raised ? state.otherSp : state.sp;
    return result;
}

Oracle::Oracle(std::string_view model)
    : unicorn_(openUnicorn(), [](uc_engine* engine) { uc_close(engine); }) {
    uc_engine* engine = unicorn_.get();
    check(uc_ctl_set_cpu_model(engine, model == "max" ? UC_CPU_ARM64_MAX : UC_CPU_ARM64_A72));
    check(uc_mem_map(engine, kCode, kCodeBytes, UC_PROT_ALL));
    check(uc_mem_map(engine, kData, kDataBytes, UC_PROT_READ | UC_PROT_WRITE));
    const u64 fpEnabled = 3 << arm::kCpacrFpenShift;
    check(uc_reg_write(engine, UC_ARM64_REG_CPACR_EL1, &fpEnabled));
    const uc_cb_hookintr_t onException = [](uc_engine* running, u32 /*number*/, void* raised) {
        *static_cast<bool*>(raised) = true;
        uc_emu_stop(running);
    };
    uc_hook hook = 0;
    check(uc_hook_add(engine, &hook, UC_HOOK_INTR, reinterpret_cast<void*>(onException), &raised_, 1, 0));
}

template <typename Access>
void Oracle::forEachRegister(Snapshot& snapshot, Access access) {
    for (int index = 0; index < 29; ++index) {
        access(UC_ARM64_REG_X0 + index, &snapshot.x[index]);
    }
    for (int index = 0; index < 32; ++index) {
        access(UC_ARM64_REG_Q0 + index, &snapshot.v[index]);
    }
    access(UC_ARM64_REG_X29, &snapshot.x[29]);
    access(UC_ARM64_REG_X30, &snapshot.x[30]);
    access(UC_ARM64_REG_SP, &snapshot.x[31]);
    access(UC_ARM64_REG_NZCV, &snapshot.nzcv);
    access(UC_ARM64_REG_FPCR, &snapshot.fpcr);
    access(UC_ARM64_REG_FPSR, &snapshot.fpsr);
    access(UC_ARM64_REG_PC, &snapshot.pc);
}

Snapshot Oracle::run(const Case& c) {
    uc_engine* engine = unicorn_.get();
    // Only an instruction can clear the exclusive monitor that the last case left.
    constexpr u32 kClrex = 0xd5033f5f;
    check(uc_mem_write(engine, kCode, &kClrex, sizeof kClrex));
    check(uc_ctl_remove_cache(engine, kCode, kCode + kCodeBytes));
    check(uc_emu_start(engine, kCode, 0, 0, 1));

    Snapshot state = c.initial;
    check(uc_mem_write(engine, kCode, padded(c.code).data(), kLongestCode));
    check(uc_ctl_remove_cache(engine, kCode, kCode + kCodeBytes));
    check(uc_mem_write(engine, kData, state.data.data(), kDataBytes));
    forEachRegister(state, [&](int id, void* value) { check(uc_reg_write(engine, id, value)); });
    raised_ = false;
    const uc_err status = uc_emu_start(engine, kCode, 0, 0, c.steps);
    // It fetches ahead, so a last branch may lead it out of memory.
    state.aborted = status != UC_ERR_OK && status != UC_ERR_FETCH_UNMAPPED && status != UC_ERR_FETCH_PROT;
    forEachRegister(state, [&](int id, void* value) { check(uc_reg_read(engine, id, value)); });
    check(uc_mem_read(engine, kData, state.data.data(), kDataBytes));
    state.undefined = raised_;
    return state;
}

}  // namespace glassbox::test::fuzz
