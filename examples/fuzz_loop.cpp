// Looks for an input that crashes an x86-64 function. Each try starts from a snapshot, and an input is kept
// if it makes the function run for longer.
#include <glassbox/glassbox.h>

#include <iostream>
#include <random>

int main() {
    constexpr std::uint64_t kFunction = 0x1000, kReturn = 0x1016, kInput = 0x8000;
    const std::vector<std::uint8_t> parser{
        0x80, 0x3f, 'b',  0x75, 0x11,        // cmp byte [rdi], 'b';     jne done
        0x80, 0x7f, 0x01, 'u',  0x75, 0x0b,  // cmp byte [rdi + 1], 'u'; jne done
        0x80, 0x7f, 0x02, 'g',  0x75, 0x05,  // cmp byte [rdi + 2], 'g'; jne done
        0x48, 0x31, 0xc9, 0xf7, 0xf1,        // xor rcx, rcx;            div ecx
        0xc3,                                // done: ret
    };

    auto machine = glassbox::Machine::bare(glassbox::Isa::X86_64, 1 << 20);
    machine.write(kFunction, parser);
    machine.set("rdi", kInput);
    machine.setPc(kFunction);
    const glassbox::Snapshot start = machine.snapshot();

    std::mt19937 random;
    std::vector<std::uint8_t> best(3);
    for (std::uint64_t mostSteps = 0;;) {
        std::vector<std::uint8_t> input = best;
        input[random() % input.size()] = random();
        machine.restore(start);
        machine.write(kInput, input);
        const glassbox::Stop stop = machine.runTo(kReturn, 1000);
        if (stop.reason == glassbox::Stop::Reason::Exception) {
            std::cout << std::string(input.begin(), input.end()) << " gives " << stop.text << "\n";
            return 0;
        }
        if (machine.steps() > mostSteps) {
            mostSteps = machine.steps();
            best = input;
        }
    }
}
