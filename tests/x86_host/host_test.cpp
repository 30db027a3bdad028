// Random instructions of every form, on the host CPU and on each engine. `--rng-seed N` draws other cases.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <set>

#include "cpu/x86/names.h"
#include "tests/x86_host/latitude.h"
#include "tests/x86_host/states.h"

namespace glassbox::x86::test {
namespace {

constexpr unsigned kSamplesOfEachForm = 3;
constexpr unsigned kSamplesOfX87Form = 30;  // They have far more special cases.
constexpr unsigned kSequenceLength = 40;
constexpr unsigned kStatesForEachSample = 8;

// Calls `visit(name, index, field)` for all that is compared. `field` reads it from a Snapshot.
template <typename Visitor>
void forEachField(Visitor visit) {
    const auto joined = [](const VectorImage::Register& value) { return u128{value[1]} << 64 | value[0]; };
    visit("exception", -1, [](const Snapshot& s) { return static_cast<unsigned>(s.exception); });
    visit("rip", -1, [](const Snapshot& s) { return s.rip; });
    visit("rflags", -1, [](const Snapshot& s) { return s.flags; });
    visit("fcw", -1, [](const Snapshot& s) { return s.vectors.control; });
    visit("fsw", -1, [](const Snapshot& s) { return s.vectors.status; });
    visit("ftw", -1, [](const Snapshot& s) { return s.vectors.tags; });
    visit("mxcsr", -1, [](const Snapshot& s) { return s.vectors.mxcsr; });
    for (int i = 0; i < 16; ++i) {
        visit(kGprNames[i], -1, [=](const Snapshot& s) { return s.gpr[i]; });
        visit("xmm", i, [=](const Snapshot& s) { return joined(s.vectors.xmm[i]); });
        visit("ymmhigh", i, [=](const Snapshot& s) { return joined(s.vectors.ymmHigh[i]); });
    }
    for (int i = 0; i < 8; ++i) {
        visit("st", i, [=](const Snapshot& s) { return joined(s.vectors.st[i]); });
    }
    for (int offset = 0; offset < static_cast<int>(kPageBytes); offset += sizeof(u128)) {
        visit("data+", offset, [=](const Snapshot& s) {
            u128 value = 0;
            std::memcpy(&value, &s.data[offset], sizeof value);
            return value;
        });
    }
}

std::string differences(const Snapshot& start, const Snapshot& found, const Snapshot& expected) {
    std::string text;
    forEachField([&](const char* name, int index, auto field) {
        if (field(found) != field(expected)) {
            text += fmt::format("\n  {}{}: was {:x}, is {:x}, not {:x}", name,
                                index < 0 ? "" : std::to_string(index), field(start), field(found),
                                field(expected));
        }
    });
    return text;
}

std::string inputs(const Sample& sample, const Snapshot& start) {
    const VectorImage& vectors = start.vectors;
    std::string text = fmt::format("rflags {:x} mxcsr {:x} fcw {:x} fsw {:x} ftw {:x}", start.flags,
                                   vectors.mxcsr, vectors.control, vectors.status, vectors.tags);
    for (const ZydisDecodedOperand& operand : std::span{sample.operands.data(), sample.info.operand_count}) {
        VectorImage::Register value{};
        const ZydisRegister reg =
            operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? operand.reg.value : ZYDIS_REGISTER_NONE;
        const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
        const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            const u64 offset = std::min<u64>(dataOffset(sample, operand, start), kPageBytes);
            std::memcpy(&value, start.data.data() + offset,
                        std::min<u64>({sizeof value, operand.size / 8U, kPageBytes - offset}));
        } else if (kind == ZYDIS_REGCLASS_X87) {
            value = vectors.st[ZydisRegisterGetId(operand.reg.value)];
        } else if (kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM) {
            value = vectors.xmm[ZydisRegisterGetId(operand.reg.value)];
        } else if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64) {
            value = {start.gpr[whole - ZYDIS_REGISTER_RAX]};
        } else {
            continue;
        }
        text += fmt::format(" {:x}_{:016x}", value[1], value[0]);
    }
    return text;
}

class Fuzzer {
public:
    // Reports each mnemonic once.
    void check(const Form& form) {
        const Sample sample = drawSample(form, random_);
        for (Machine* machine : {host_.get(), interpreter_.get(), jit_.get()}) {
            machine->load(sample.bytes);
        }
        for (unsigned count = 0; count < kStatesForEachSample && !failed_.contains(sample.name()); ++count) {
            const Snapshot start = states_.draw(sample);
            const Snapshot ours = interpreter_->run(start, sample.is64Bit);
            Snapshot expected = host_->run(start, sample.is64Bit);
            allowLatitude(sample, start, ours, expected);
            compare(sample, start, "the interpreter against the host", ours, expected);
            compare(sample, start, "the JIT against the interpreter", jit_->run(start, sample.is64Bit), ours);
        }
    }

    // Values pass from one instruction to the next within a region, which the engines must agree on.
    void checkSequence(std::span<const Form> forms) {
        Sample whole = drawSample(forms[random_.below(forms.size())], random_);
        const Snapshot start = states_.draw(whole);
        for (unsigned count = 1; count < kSequenceLength; ++count) {
            const Sample next = drawSample(forms[random_.below(forms.size())], random_);
            if (next.memoryOperand() == nullptr) {
                whole.bytes.insert(whole.bytes.end(), next.bytes.begin(), next.bytes.end());
            }
        }
        interpreter_->load(whole.bytes);
        jit_->load(whole.bytes);
        compare(whole, start, "the JIT against the interpreter", jit_->run(start, true),
                interpreter_->run(start, true));
    }

private:
    void compare(const Sample& sample, const Snapshot& start, const char* sides, const Snapshot& found,
                 const Snapshot& expected) {
        if (const std::string text = differences(start, found, expected); !text.empty()) {
            failed_.insert(sample.name());
            FAIL_CHECK(sample.text() << ", " << sides << "\n  from " << inputs(sample, start) << text);
        }
    }

    Random random_{Catch::rngSeed()};
    StateMaker states_{random_};
    std::unique_ptr<Machine> host_ = makeHost();
    std::unique_ptr<Machine> interpreter_ = makeEmulator(emu::Engine::Interpreter);
    std::unique_ptr<Machine> jit_ = makeEmulator(emu::Engine::Jit);
    std::set<std::string_view> failed_;
};

TEST_CASE("every form of instruction does what the host CPU does") {
    if (!emu::hostSupportsJit()) {
        WARN("this host lacks x86-64-v3");
        return;
    }
    const bool is64Bit = GENERATE(true, false);
    const std::vector<Form> forms = allForms(is64Bit);
    CAPTURE(Catch::rngSeed(), forms.size());
    CHECK(forms.size() > 2500);
    Fuzzer fuzzer;
    for (const Form& form : forms) {
        for (unsigned count = 0; count < (form.isX87() ? kSamplesOfX87Form : kSamplesOfEachForm); ++count) {
            fuzzer.check(form);
        }
    }
    std::vector<Form> x87;
    std::ranges::copy_if(forms, std::back_inserter(x87), &Form::isX87);
    for (unsigned count = 0; is64Bit && count < 600; ++count) {
        fuzzer.checkSequence(count % 2 == 0 ? forms : x87);
    }
}

}  // namespace
}  // namespace glassbox::x86::test
