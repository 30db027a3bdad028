#include "devices/boards/pc/interrupts.h"

#include "devices/apic/apic.h"
#include "devices/boards/pc/pc.h"
#include "devices/pic/pic.h"
#include "ir/tlb_table.h"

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
    u32 initialId() const override { return Apic::kId; }
    void timestampMoved() override { apic_.timer().setTscDeadline(apic_.timer().tscDeadline()); }

private:
    Apic& apic_;
};

emu::IrqLine both(const emu::IrqLine& first, const emu::IrqLine& second) {
    return emu::IrqLine{[first, second](bool level) {
        first.set(level);
        second.set(level);
    }};
}

Apic& addApic(emu::Machine& machine, x86::X86Cpu& cpu) {
    const x86::Model& model = cpu.model();
    const Apic::Features features{model.has(x86::Feature::Apic), model.has(x86::Feature::X2Apic),
                                  model.has(x86::Feature::TscDeadline), model.physicalAddressBits()};
    const Apic::Wiring wiring{
        .intr = cpu.intrInput(),
        .nmi = cpu.nmiInput(),
        .init = [&machine] { machine.end(emu::Machine::Ending::Reset); },
        .timeOfTimestamp = [&cpu](u64 timestamp) { return cpu.timeOfTimestamp(timestamp); },
    };
    auto& apic = machine.makeDevice<Apic>("apic", machine.clock(), machine.bus(), features, wiring);
    cpu.connect(machine.makeDevice<ApicLink>("apic-link", apic));
    return apic;
}

}  // namespace

InterruptControllers addInterruptControllers(emu::Machine& machine, x86::X86Cpu& cpu) {
    Apic& apic = addApic(machine, cpu);
    auto& ioApic =
        machine.makeDevice<IoApic>("ioapic", [&apic](const ApicMessage& message) { apic.receive(message); });
    machine.bus().mapDevice(kIoApicBase, ir::kPageSize, ioApic);

    const auto addPic = [&](const std::string& name, u32 port, u32 elcrPort, u8 levelCapable,
                            const emu::IrqLine& output) -> Pic& {
        auto& pic = machine.makeDevice<Pic>(name, output, levelCapable);
        machine.bus().ports().add({port, 2, &pic});
        machine.bus().ports().add({elcrPort, 1, &pic, 1, Pic::kElcrOffset});
        return pic;
    };
    Pic& master = addPic("pic0", 0x20, 0x4d0, 0xf8, both(apic.lint0Input(), ioApic.line(0)));
    Pic& slave = addPic("pic1", 0xa0, 0x4d1, 0xde, master.line(Pic::kCascadeLine));
    master.setSlave(slave);
    apic.connect([&master] { return master.acknowledge(); },
                 [&ioApic](u8 vector) { ioApic.endOfInterrupt(vector); });
    machine.setDeafnessTest(
        [&] { return (cpu.flags() & x86::rflags::kIf) == 0 && !apic.canSendNmi() && !ioApic.canSendNmi(); });

    std::array<emu::IrqLine, PiixIsa::kIrqCount> lines;
    for (unsigned irq = 0; irq < lines.size(); ++irq) {
        if (irq != Pic::kCascadeLine) {
            lines[irq] =
                both((irq < 8 ? master : slave).line(irq % 8), ioApic.line(irq == 0 ? kTimerPin : irq));
        }
    }
    return {ioApic, machine.makeDevice<PiixIsa>("piix3", machine.bus(), lines)};
}

}  // namespace glassbox::devices::pc
