#include "tests/differential/a64/machine.h"

#include <unicorn/unicorn.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "cpu/arm/encoding.h"
#include "cpu/arm/syndrome.h"

namespace glassbox::test::fuzz {
namespace {

constexpr u64 kTable = 0x76543000;   // Where no random address falls.
constexpr u64 kTableBytes = 0x2000;  // The exception vectors follow it.
constexpr u64 kVectors = kTable + 0x1000;
constexpr u64 kClearMonitor = kTable;
constexpr u64 kLongestCode = 64;
constexpr unsigned kAmpleSteps = 1000;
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

bool isExclusive(u32 word) {
    constexpr arm::Encoding kExclusives{"xx 001000 0 xxxxxxxxxxxxxxxxxxxxxxx"};
    return kExclusives.where("").matches(word);
}

Subject::Subject(std::string_view model, emu::Engine engine)
    : ram_(kDataBytes + kCodeBytes + kTableBytes),
      cpu_(*arm::findModel(model), clock_, bus_),
      executor_(bus_, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
    bus_.mapRam(kData, kDataBytes, 0);
    bus_.place(bus_.addWindow(emu::Bus::Layer::Main),
               {.base = kCode, .bytes = kCodeBytes, .offset = kDataBytes, .takesWrites = false});
    bus_.mapRam(kTable, kTableBytes, kDataBytes + kCodeBytes);
    cpu_.resetToFlatUserMode(kCode, kTable);

    // The handler stops the run. EL1 cannot execute what EL0 can write.
    constexpr u8 kReadOnly = 0x80;
    constexpr std::array<u8, 4> kHvc{0x02, 0x00, 0x00, 0xd4};
    constexpr u64 kFromEl0 = 0x400;
    ram_.modify(kDataBytes + kCodeBytes + (kVectors >> 30) * sizeof(u64), 1)[0] |= kReadOnly;
    bus_.copyToGuest(kVectors + kFromEl0, kHvc);
    cpu_.state().vbar = kVectors;
    cpu_.onHypervisorCall([this](auto) { executor_.requestStop(); });
    resetState_ = cpu_.state();
}

void Subject::load(const Case& c) {
    std::memcpy(ram_.modify(0, kDataBytes).data(), c.initial.data.data(), kDataBytes);
    if (loaded_ != c.code) {
        loaded_ = c.code;
        std::memcpy(ram_.modify(kDataBytes, kLongestCode).data(), padded(c.code).data(), kLongestCode);
    }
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
    const bool raised = !step(c.endsItself ? kAmpleSteps : c.steps);
    const arm::State& state = cpu_.state();
    const bool raisedInCode = raised && c.holds(state.elr);
    Snapshot result{
        .v = state.vectors,
        .nzcv = state.nzcv(),
        .fpcr = state.fpcr,
        .fpsr = state.fpsr(),
        .pc = raised ? state.elr : cpu_.pc(),
        .undefined = raisedInCode && state.esr == kUndefined,
        .aborted = raisedInCode && state.esr != kUndefined,
    };
    std::memcpy(result.data.data(), ram_.view(0, kDataBytes).data(), kDataBytes);
    std::copy(state.x.begin(), state.x.end(), result.x.begin());
    result.x.back() = raised ? state.otherSp : state.sp;
    return result;
}

Oracle::Oracle(std::string_view model)
    : unicorn_(openUnicorn(), [](uc_engine* engine) { uc_close(engine); }) {
    uc_engine* engine = unicorn_.get();
    check(uc_ctl_set_cpu_model(engine, model == "max" ? UC_CPU_ARM64_MAX : UC_CPU_ARM64_A72));
    check(uc_mem_map(engine, kCode, kCodeBytes, UC_PROT_READ | UC_PROT_EXEC));
    check(uc_mem_map_ptr(engine, kData, kDataBytes, UC_PROT_READ | UC_PROT_WRITE, data_.data()));
    constexpr u32 kClrex = 0xd5033f5f;
    check(uc_mem_map(engine, kClearMonitor, kCodeBytes, UC_PROT_READ | UC_PROT_EXEC));
    check(uc_mem_write(engine, kClearMonitor, &kClrex, sizeof kClrex));
    const u64 fpEnabled = 3 << arm::kCpacrFpenShift;
    check(uc_reg_write(engine, UC_ARM64_REG_CPACR_EL1, &fpEnabled));
    const uc_cb_hookintr_t onException = [](uc_engine* running, u32 number, void* raised) {
        *static_cast<std::optional<u32>*>(raised) = number;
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
    if (std::ranges::any_of(loaded_, isExclusive)) {
        check(uc_emu_start(engine, kClearMonitor, 0, 0, 1));
    }
    if (loaded_ != c.code) {
        loaded_ = c.code;
        check(uc_mem_write(engine, kCode, padded(c.code).data(), kLongestCode));
        check(uc_ctl_remove_cache(engine, kCode, kCode + kCodeBytes));
    }
    Snapshot state = c.initial;
    data_ = state.data;
    forEachRegister(state, [&](int id, void* value) { check(uc_reg_write(engine, id, value)); });
    raised_.reset();
    const uc_err status = uc_emu_start(engine, kCode, 0, 0, c.steps);
    // It fetches ahead, so a last branch may lead it out of memory.
    state.aborted = status != UC_ERR_OK && status != UC_ERR_FETCH_UNMAPPED && status != UC_ERR_FETCH_PROT;
    forEachRegister(state, [&](int id, void* value) { check(uc_reg_read(engine, id, value)); });
    state.data = data_;
    constexpr u32 kUndefinedNumber = 1;
    state.undefined = raised_ == kUndefinedNumber;
    state.aborted |= raised_ && !state.undefined;
    return state;
}

}  // namespace glassbox::test::fuzz
