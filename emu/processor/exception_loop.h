#pragma once

namespace glassbox::emu {

class Bus;
class Cpu;

// Asked when the CPU has just entered a handler: whether the latest fault has come back very many times, by a
// way with no choice in it, and with no interrupt to break in.
bool isInExceptionLoop(const Cpu& cpu, Bus& bus);

}  // namespace glassbox::emu
