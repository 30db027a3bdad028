// Random regions give the same results on both engines, with each pass on and off.
#include "tests/ir/random_region.h"

#include <catch2/catch.hpp>
#include <cstring>
#include <map>

#include "ir/interpreter/interpreter.h"
#include "ir/interpreter/program_writer.h"
#include "ir/jit/jit.h"
#include "ir/passes/optimiser.h"
#include "ir/printer.h"
#include "ir/tlb_table.h"
#include "tests/fuzz_settings.h"
#include "tests/ir/read_back.h"

namespace glassbox::ir::test {
namespace {

constexpr unsigned kRegions = 3000;
constexpr unsigned kStartingStates = 3;
constexpr i64 kBudget = 100;

// Most pages are in the TLB, two are served by the slow path, and the last refuses writes.
class ToyMachine final : public MemoryPort {
public:
    explicit ToyMachine(u64 seed) : random_(seed) {
        context.memory = this;
        context.keyId = 1;
        context.tlb = context.otherTlb = tlb_.get();
        tlb_->emptyFreshMemory();
        for (unsigned page = 2; page < ToyGuest::kPages; ++page) {
            const u64 address = ToyGuest::kData + page * kPageSize;
            tlb_->data[TlbTable::dataIndex(address)] = {reinterpret_cast<u64>(ram.data()) - ToyGuest::kData,
                                                        address, page + 1 < ToyGuest::kPages ? address : 0,
                                                        0};
        }
        std::ranges::generate(firstRam_, [&] { return random_.below(256); });
    }

    void start(u64 seed, i64 budget) {
        EdgeValues values{seed};
        context.state = {};
        for (const Slot& slot : ToyGuest::layout().slots) {
            const Bits bits = &slot == &ToyGuest::layout().slots.back() ? Bits{} : values.next(slot.type);
            std::memcpy(&context.state[slot.offset], &bits, slot.type.bytes());
        }
        std::ranges::copy(firstRam_, ram.begin());
        context.pc = ToyGuest::kCodePage;
        context.budget = budget;
    }

    AccessResult access(const Access& access, void* data) override {
        return accessQuietly(access, data) ? AccessResult::Done : AccessResult::Faulted;
    }
    bool accessQuietly(const Access& access, void* data) override {
        const u64 offset = access.address - ToyGuest::kData;
        const u64 limit = ram.size() - (access.needsWrite() ? kPageSize : 0);
        if (!access.isAligned() || offset > limit - access.bytes) {
            return false;
        }
        if (access.isStore) {
            std::memcpy(&ram[offset], data, access.bytes);
        } else {
            std::memcpy(data, &ram[offset], access.bytes);
        }
        return true;
    }
    void refresh() override {}

    Context context;
    std::vector<u8> ram = std::vector<u8>(ToyGuest::kPages * kPageSize);

private:
    EdgeValues random_;
    std::vector<u8> firstRam_ = ram;
    std::unique_ptr<TlbTable> tlb_ = std::make_unique<TlbTable>();
};

class Comparison {
public:
    void check(u64 seed) {
        INFO("region seed " << seed);
        RandomRegion{seed, lifted_}.write();
        reference_ = referenceWriter_.write(lifted_);
        for (const PassSet passes :
             {PassSet{}, PassSet::none(), PassSet{seed % 2 == 0, seed % 4 < 2, seed % 8 < 4}}) {
            region_ = lifted_;
            Optimiser{passes, true}.run(region_);
            if (seed % 16 == 0) {
                requireReadsBack(region_);
            }
            const Program program = writer_.write(region_);
            const u32 code = compile();
            for (u64 state = seed * kStartingStates; state < (seed + 1) * kStartingStates; ++state) {
                candidate_.start(state, kBudget);
                compare("interpreter", state, interpret(program, candidate_.context));
                if (code != 0) {
                    candidate_.start(state, kBudget);
                    compare("jit", state, jit_.value().run(candidate_.context, code, 0).stop);
                }
            }
        }
    }

    std::map<Stop, unsigned> stops;

private:
    u32 compile() {
        REQUIRE(Jit::hostIsSupported());
        if (!jit_ || jit_->codeBytes() > (2 << 20)) {
            jit_.emplace(ToyGuest::layout(), 32 << 20);
        }
        return jit_->compile(region_).value().start;
    }

    // The region as lifted can stop after any step, so it is given as many as the candidate took.
    void compare(const char* engine, u64 state, Stop stop) {
        ++stops[stop];
        const i64 steps = kBudget - candidate_.context.budget + (stop == Stop::Replay ? 1 : 0);
        expected_.start(state, steps);
        const Stop expected = interpret(reference_, expected_.context);
        const Context& want = expected_.context;
        const Context& got = candidate_.context;
        const bool stopAgrees =
            stop == Stop::Replay ? expected == Stop::Faulted || expected == Stop::Trapped : stop == expected;
        const bool trapAgrees =
            stop != Stop::Trapped || (got.trapCode == want.trapCode && got.trapDetail == want.trapDetail);
        if (stopAgrees && trapAgrees && want.budget == 0 && got.pc == want.pc && got.state == want.state &&
            candidate_.ram == expected_.ram) {
            return;
        }
        const auto differing = std::ranges::mismatch(got.state, want.state).in1 - got.state.begin();
        FAIL(engine << " after " << steps << " steps: stop " << +static_cast<u8>(stop) << " for "
                    << +static_cast<u8>(expected) << ", pc " << std::hex << got.pc << " for " << want.pc
                    << ", first differing slot " << std::dec << differing / 16 << "\n"
                    << print(region_));
    }

    Region lifted_, region_;
    ProgramWriter referenceWriter_, writer_;
    Program reference_;
    std::optional<Jit> jit_;
    ToyMachine expected_{1}, candidate_{1};
};

TEST_CASE("random regions agree between the engines, with passes on and off") {
    const glassbox::test::FuzzSettings settings;
    const auto comparison = std::make_unique<Comparison>();
    for (u64 index = 0; index < kRegions * settings.scale; ++index) {
        comparison->check(settings.seed << 32 | index);
    }
    for (const Stop stop : {Stop::Jumped, Stop::Left, Stop::Faulted, Stop::Trapped}) {
        CHECK(comparison->stops[stop] > 0);
    }
    CHECK(comparison->stops[Stop::Replay] > 0);
}

}  // namespace
}  // namespace glassbox::ir::test
