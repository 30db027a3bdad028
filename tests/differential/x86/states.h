#pragma once

#include "tests/differential/x86/forms.h"
#include "tests/differential/x86/machine.h"

namespace glassbox::x86::test {

// Draws the states in which instructions start.
class StateMaker {
public:
    explicit StateMaker(Random& random);

    // Its values suit the instruction, and its addresses lie in the data or just past it.
    Snapshot draw(const Sample& sample);

private:
    using Pool = std::vector<VectorImage::Register>;

    bool oneIn(unsigned count) { return random_.below(count) == 0; }
    const Pool& poolFor(const Sample& sample, bool isForMemory);
    void fill(std::span<VectorImage::Register> registers, const Pool& pool);
    VectorImage drawVectors(const Sample& sample);
    void aimAddress(const ZydisDecodedOperand& operand, Snapshot& state);
    void tame(const Sample& sample, Snapshot& state);

    Random& random_;
    std::vector<std::pair<ir::Type, Pool>> pools_;
};

// What a case file starts with.
Snapshot blankState();
bool crossesPage(const Sample& sample, const Snapshot& state);
// The offset in the data that a memory operand names.
u64 dataOffset(const Sample& sample, const ZydisDecodedOperand& operand, const Snapshot& state);

}  // namespace glassbox::x86::test
