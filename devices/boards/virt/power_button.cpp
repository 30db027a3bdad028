#include "devices/boards/virt/virt.h"
#include "devices/button.h"
#include "devices/gic/gic.h"
#include "devices/primecell/pl061.h"
#include "emu/io/front_panel.h"

namespace glassbox::devices::virt {

namespace {

// It stays down long enough for a driver that waits out a real button's bounces.
class PowerButton final : public emu::Device {
public:
    PowerButton(emu::Clock& clock, emu::InputQueue& inputs, Pl061& gpio)
        : gpio_(gpio), release_(clock, [&gpio] { gpio.setInput(kPowerButtonPin, false); }) {
        onPress(inputs, emu::channel::kPowerButton, [this, &clock] {
            gpio_.setInput(kPowerButtonPin, true);
            release_.fireAt(clock.now() + std::chrono::milliseconds{100});
        });
    }

    void visitState(emu::StateVisitor& v) override { v("release", release_); }

private:
    Pl061& gpio_;
    emu::Timer release_;
};

}  // namespace

void addPowerButton(emu::Machine& machine, Gic& gic) {
    auto& gpio = machine.makeDevice<Pl061>("gpio", Pl061::Outputs{}, gic.line(kGpioIrq));
    map(machine, kGpio, gpio);
    machine.makeDevice<PowerButton>("power-button", machine.clock(), machine.inputs(), gpio);
}

}  // namespace glassbox::devices::virt
