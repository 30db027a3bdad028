#pragma once

namespace glassbox::emu {

class Cpu;

// What the engines and the CPUs ask of whoever runs CPUs in parallel. Crew explains the terms. Only the
// thread that has the floor calls these.
class Usher {
public:
    virtual ~Usher() = default;

    // Whether the CPU, which has the floor, would be sent apart if it offered to go now.
    virtual bool letsPart(const Cpu& cpu) const = 0;
    // Whether another CPU would get its turn if it gave that up now.
    virtual bool letsEndTurn(const Cpu& cpu) const = 0;
    // Whether a CPU has come back, and waits for the floor.
    virtual bool isFloorWanted() const = 0;
    // Waits until the CPU, which runs apart, has stopped. The instruction in hand is then the last of its
    // run.
    virtual void recall(unsigned cpu) = 0;
};

}  // namespace glassbox::emu
