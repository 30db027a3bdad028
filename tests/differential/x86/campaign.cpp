// Random instructions of every form, on the host CPU and on each engine.

#include <cstring>
#include <stdexcept>

#include "cpu/x86/control_bits.h"
#include "cpu/x86/decoder.h"
#include "cpu/x86/names.h"
#include "cpu/x86/simd/state.h"
#include "tests/differential/shrink.h"
#include "tests/differential/x86/latitude.h"
#include "tests/differential/x86/states.h"

namespace glassbox::x86::test {
namespace {

using glassbox::test::Ledger, glassbox::test::NamedState, glassbox::test::Settings;

constexpr unsigned kSamplesOfEachForm = 3;
constexpr unsigned kSamplesOfX87Form = 30;  // They have far more special cases.
constexpr unsigned kModesOfEachSample = 4;
constexpr unsigned kSequencesInRound = 600;
constexpr unsigned kSequenceLength = 40;

using Code = std::vector<Sample>;

std::vector<u8> bytesOf(const Code& code) {
    std::vector<u8> bytes;
    for (const Sample& sample : code) {
        bytes.insert(bytes.end(), sample.bytes.begin(), sample.bytes.end());
    }
    return bytes;
}

bool agree(const Snapshot& a, const Snapshot& b) {
    const auto parts = [](const Snapshot& s) {
        const VectorImage& v = s.vectors;
        return std::tie(s.exception, s.rip, s.flags, s.gpr, v.control, v.status, v.tags, v.mxcsr, v.st, v.xmm,
                        v.ymmHigh, s.data);
    };
    return parts(a) == parts(b);
}

bool ranToEnd(const Snapshot& state, u64 codeBytes) {
    return state.exception == Exception::GeneralProtection && state.rip == kCode + codeBytes;
}

NamedState named(const Snapshot& state) {
    using ir::Bits;
    SimdState simd{};
    loadVectors(simd, state.vectors);
    NamedState result{{{"rip", Bits{state.rip}},
                       {"rflags", Bits{state.flags}},
                       {"fcw", Bits{state.vectors.control}},
                       {"fsw", Bits{state.vectors.status}},
                       {"ftw", Bits{simd.tagWord()}},
                       {"mxcsr", Bits{state.vectors.mxcsr}}},
                      {state.data.begin(), state.data.end()}};
    for (unsigned index = 0; index < kGprCount; ++index) {
        result.registers[kGprNames[index]] = Bits{state.gpr[index]};
        result.registers["ymm" + std::to_string(index)].words = simd.ymm[index];
    }
    for (unsigned index = 0; index < kStackDepth; ++index) {
        result.registers["st" + std::to_string(index)] = Bits{simd.x87.st(index)[0], simd.x87.st(index)[1]};
    }
    return result;
}

class Campaign {
public:
    Campaign(const Settings& settings, Ledger& ledger) : settings_(settings), ledger_(ledger) {}

    const Model& model() const { return model_; }
    bool is64Bit() const { return is64Bit_; }

    void check(const Form& form) {
        const Code code{drawSample(form, random_)};
        const Sample& sample = code.front();
        load(code);
        const unsigned states = settings_.statesForEachCode(8);
        u32 mxcsr = 0;
        for (unsigned count = 0; count < states; ++count) {
            Snapshot start = states_.draw(sample);
            // Each value of MXCSR costs another translation.
            mxcsr = count % (states / kModesOfEachSample) == 0 ? start.vectors.mxcsr : mxcsr;
            start.vectors.mxcsr = mxcsr;
            if (differs(code, start)) {
                return report(std::string{sample.name()}, code, start);
            }
            ++ledger_.instructions;
            ledger_.faults += expected_.rip == start.rip ? 1 : 0;
            ledger_.pageCrossings += crossesPage(sample, start) ? 1 : 0;
        }
    }

    // Values pass from one instruction to the next within a region, which the engines must agree on.
    void checkSequence(std::span<const Form> forms) {
        Code code{drawSample(forms[random_.below(forms.size())], random_)};
        const Snapshot start = states_.draw(code.front());
        for (unsigned count = 1; count < kSequenceLength; ++count) {
            Sample next = drawSample(forms[random_.below(forms.size())], random_);
            if (next.memoryOperand() == nullptr) {
                code.push_back(std::move(next));
            }
        }
        load(code);
        if (differs(code, start)) {
            report("sequence " + std::to_string(ledger_.mismatches()), code, start);
        }
    }

    void requireGeneratedCode() const {
        if (!jit_->ranGeneratedCode()) {
            throw std::logic_error("no generated code ran");
        }
    }

private:
    void load(const Code& code) {
        const std::vector<u8> bytes = bytesOf(code);
        for (Machine* machine : {host_.get(), interpreter_.get(), jit_.get()}) {
            machine->load(bytes);
        }
    }

    // The host judges single instructions only, as what is undefined would spread through a sequence.
    bool differs(const Code& code, const Snapshot& start) {
        expected_ = actual_ = interpreter_->run(start, is64Bit_);
        if (code.size() == 1 && !isInSequence_) {
            expected_ = host_->run(start, is64Bit_);
            allowLatitude(code.front(), start, actual_, expected_);
            if (!agree(actual_, expected_)) {
                sides_ = "the interpreter against the host";
                return true;
            }
        }
        actual_ = jit_->run(start, is64Bit_);
        sides_ = "the JIT against the interpreter";
        return !agree(actual_, expected_);
    }

    void report(const std::string& name, Code code, Snapshot start) {
        if (ledger_.has(name)) {
            return;
        }
        const auto stillFails = [&] {
            load(code);
            return differs(code, start);
        };
        isInSequence_ = code.size() > 1;
        const Snapshot blank = blankState();
        glassbox::test::shrinkCode(code, stillFails);
        glassbox::test::shrinkState(start, blank, stillFails);
        stillFails();
        isInSequence_ = false;

        const std::vector<u8> bytes = bytesOf(code);
        const auto outcome = [&](const Snapshot& end) {
            NamedState state = named(end);
            if (!ranToEnd(end, bytes.size())) {
                state.exception = static_cast<unsigned>(end.exception);
            }
            return state;
        };
        glassbox::test::Mismatch mismatch{
            name, sides_, bytes, named(blank), named(start), outcome(expected_), outcome(actual_)};
        if (expected_.rip > kCode + bytes.size() && expected_.rip < kCode + kCodeBytes) {
            mismatch.otherRam[expected_.rip] = {kHlt};
        }
        ledger_.add(mismatch);
    }

    const Settings& settings_;
    Ledger& ledger_;
    const bool is64Bit_ = settings_.isa == "x86-64";
    const Model model_ = parseModel(settings_.model.empty() ? "max" : settings_.model);
    Random random_{settings_.seed};
    StateMaker states_{random_};
    std::unique_ptr<Machine> host_ = makeHost();
    std::unique_ptr<Machine> interpreter_ = makeEmulator(model_, emu::Engine::Interpreter);
    std::unique_ptr<Machine> jit_ = makeEmulator(model_, emu::Engine::Jit);
    bool isInSequence_ = false;

    // Of the latest comparison.
    Snapshot expected_{}, actual_{};
    const char* sides_ = "";
};

}  // namespace
}  // namespace glassbox::x86::test

namespace glassbox::test {

using namespace x86::test;

void fuzzX86(const Settings& settings, Ledger& ledger) {
    Campaign campaign{settings, ledger};
    std::vector<Form> forms = allForms(campaign.is64Bit());
    std::erase_if(forms, [&](const Form& form) {
        return !form.isComparable || (!settings.only.empty() && plainSample(form).name() != settings.only);
    });
    if (forms.empty()) {
        throw emu::InputError("no form that can be compared has that name");
    }
    std::vector<Form> x87;
    std::ranges::copy_if(forms, std::back_inserter(x87), &Form::isX87);
    do {
        for (const Form& form : forms) {
            for (unsigned count = form.isX87() ? kSamplesOfX87Form : kSamplesOfEachForm; count > 0; --count) {
                campaign.check(form);
            }
        }
        for (unsigned count = 0; count < kSequencesInRound && settings.only.empty(); ++count) {
            campaign.checkSequence(count % 2 == 0 ? forms : x87);
        }
    } while (ledger.wantsMore());
    campaign.requireGeneratedCode();
}

std::vector<FormStatus> surveyX86(const Settings& settings, Ledger& ledger) {
    Campaign campaign{settings, ledger};
    const x86::Decoder decoder{campaign.model()};
    std::vector<FormStatus> statuses;
    for (const Form& form : allForms(campaign.is64Bit())) {
        const u64 before = ledger.instructions;
        if (form.isComparable) {
            campaign.check(form);
        }
        const ZydisDecodedInstruction info = plainSample(form).info;
        statuses.push_back({ZydisISAExtGetString(info.meta.isa_ext),
                            decoder.find(info, x86::Mode{.operation = x86::Operation::Long}) != nullptr,
                            ledger.instructions > before});
    }
    return statuses;
}

}  // namespace glassbox::test
