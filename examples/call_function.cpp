// Calls an arm64 function under emulation.
#include <glassbox/glassbox.h>

#include <iostream>

int main() {
    constexpr std::uint64_t kFunction = 0x1000, kCaller = 0x2000;
    const std::vector<std::uint8_t> greatestCommonDivisor{
        0xc1, 0x00, 0x00, 0xb4,  // cbz  x1, done
        0x02, 0x08, 0xc1, 0x9a,  // udiv x2, x0, x1
        0x42, 0x80, 0x01, 0x9b,  // msub x2, x2, x1, x0
        0xe0, 0x03, 0x01, 0xaa,  // mov  x0, x1
        0xe1, 0x03, 0x02, 0xaa,  // mov  x1, x2
        0xfb, 0xff, 0xff, 0x17,  // b    the start
        0xc0, 0x03, 0x5f, 0xd6,  // done: ret
    };

    auto machine = glassbox::Machine::bare(glassbox::Isa::A64, 1 << 20);
    machine.write(kFunction, greatestCommonDivisor);
    machine.set("x0", 1071);
    machine.set("x1", 462);
    machine.set("lr", kCaller);
    machine.setPc(kFunction);
    machine.runTo(kCaller);
    std::cout << "gcd(1071, 462) = " << machine.get("x0") << ", in " << machine.steps() << " steps\n";
}
