#include "devices/boards/pc/interrupts.h"

#include <algorithm>

#include "devices/apic/apic.h"
#include "devices/apic/io_apic.h"
#include "devices/boards/pc/pc.h"
#include "devices/pic/pic.h"
#include "ir/page.h"

namespace glassbox::devices::pc {

namespace {

// The APIC as its CPU sees it. It is a Device only so that the machine owns it.
class ApicLink final : public x86::LocalApic, public emu::Device {
public:
    explicit ApicLink(Apic& apic) : apic_(apic) {}

    u8 acknowledgeInterrupt() override { return apic_.acknowledge(); }
    std::optional<u64> readMsr(u32 index) override {
        switch (index) {
            case kBaseMsr: return apic_.base();
            case kTscDeadlineMsr: return apic_.timer().tscDeadline();
            default: return apic_.readX2(index - kFirstX2Msr);
        }
    }
    bool writeMsr(u32 index, u64 value) override {
        switch (index) {
            case kBaseMsr: return apic_.setBase(value);
            case kTscDeadlineMsr: apic_.timer().setTscDeadline(value); return true;
            default: return apic_.writeX2(index - kFirstX2Msr, value);
        }
    }
    u8 taskPriority() const override { return apic_.taskPriority(); }
    void setTaskPriority(u8 priority) override { apic_.setTaskPriority(priority); }
    bool isGloballyEnabled() const override { return apic_.isEnabled(); }
    u32 initialId() const override { return apic_.initialId(); }
    void timestampMoved() override { apic_.timer().setTscDeadline(apic_.timer().tscDeadline()); }

private:
    Apic& apic_;
};

// The timer counts far faster than a real one, and the CPU is slower. With a short period, a guest that works
// on hardware would never leave its handler.
constexpr emu::Nanoseconds kLeastTimerSpacing = std::chrono::microseconds{20};

Apic& addApic(emu::Machine& machine, ApicBus& peers, x86::X86Cpu& cpu) {
    const x86::Model& model = cpu.model();
    const Apic::Features features{
        model.has(x86::Feature::Apic),        model.has(x86::Feature::X2Apic),
        model.has(x86::Feature::TscDeadline), model.physicalAddressBits(),
        model.topology.apicIdOf(cpu.index()), model.hasErrata ? emu::Nanoseconds{0} : kLeastTimerSpacing};
    const bool isBootstrap = cpu.index() == 0;
    const Apic::Wiring wiring{
        .intr = cpu.intrInput(),
        .nmi = cpu.nmiInput(),
        .init =
            [&, isBootstrap] {
                if (isBootstrap) {
                    machine.end(emu::Machine::Ending::Reset);
                } else {
                    cpu.signalInit();
                }
            },
        .startUp = [&cpu](u8 page) { cpu.signalStartUp(page); },
        .timeOfTimestamp = [&cpu](u64 timestamp) { return cpu.timeOfTimestamp(timestamp); },
        .smi = [&cpu] { cpu.signalSmi(); },
    };
    const std::string name = isBootstrap ? "apic" : fmt::format("apic{}", cpu.index());
    auto& apic = machine.makeDevice<Apic>(name, machine.clock(), machine.bus(), peers, features, wiring);
    cpu.connect(machine.makeDevice<ApicLink>(name + "-link", apic));
    return apic;
}

}  // namespace

emu::IrqLine fanOut(std::vector<emu::IrqLine> lines) {
    return emu::IrqLine{[lines = std::move(lines)](bool level) {
        for (const emu::IrqLine& line : lines) {
            line.set(level);
        }
    }};
}

IsaBridge::Outputs addInterruptControllers(emu::Machine& machine, const Cpus& cpus, ApicBus& peers) {
    std::vector<Apic*> apics;
    std::vector<emu::IrqLine> picOutputs;
    for (x86::X86Cpu* cpu : cpus) {
        picOutputs.push_back(apics.emplace_back(&addApic(machine, peers, *cpu))->lint0Input());
    }
    auto& ioApic =
        machine.makeDevice<IoApic>("ioapic", [&peers](const ApicMessage& message) { peers.send(message); });
    machine.bus().mapDevice(kIoApicBase, ir::kPageSize, ioApic);
    picOutputs.push_back(ioApic.line(0));

    const auto addPic = [&](const std::string& name, u32 port, u32 elcrPort, u8 levelCapable,
                            const emu::IrqLine& output) -> Pic& {
        auto& pic = machine.makeDevice<Pic>(name, output, levelCapable);
        machine.bus().ports().add({port, 2, &pic});
        machine.bus().ports().add({elcrPort, 1, &pic, 1, Pic::kElcrOffset});
        return pic;
    };
    Pic& master = addPic("pic0", 0x20, 0x4d0, 0xf8, fanOut(picOutputs));
    Pic& slave = addPic("pic1", 0xa0, 0x4d1, 0xde, master.line(Pic::kCascadeLine));
    master.setSlave(slave);
    for (Apic* apic : apics) {
        apic->connect([&master] { return master.acknowledge(); },
                      [&ioApic](u8 vector) { ioApic.endOfInterrupt(vector); });
    }
    machine.setDeafnessTest([cpus, apics, &ioApic] {
        const auto listens = [](const x86::X86Cpu* cpu) { return (cpu->flags() & x86::rflags::kIf) != 0; };
        return std::ranges::none_of(cpus, listens) && std::ranges::none_of(apics, &Apic::canSendNmi) &&
               !ioApic.canSendNmi();
    });

    IsaBridge::Outputs lines;
    for (unsigned irq = 0; irq < lines.size(); ++irq) {
        if (irq >= IsaBridge::kIrqCount) {
            lines[irq] = ioApic.line(irq);
        } else if (irq != Pic::kCascadeLine) {
            lines[irq] =
                fanOut({(irq < 8 ? master : slave).line(irq % 8), ioApic.line(irq == 0 ? kTimerPin : irq)});
        }
    }
    return lines;
}

}  // namespace glassbox::devices::pc
