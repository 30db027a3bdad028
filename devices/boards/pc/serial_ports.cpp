#include "devices/boards/pc/serial_ports.h"

#include <fmt/core.h>

#include "devices/acpi/aml.h"
#include "devices/serial/serial_mouse.h"

namespace glassbox::devices::pc {

namespace {

struct Port : SerialPort {
    bool hasMouse = false;
};

std::vector<Port> portsOf(const BoardConfig& config) {
    std::vector<DeviceConfig> devices = config.devices;
    std::erase_if(devices, [](const DeviceConfig& device) { return !device.is(kIsaSerial); });
    if (devices.size() > config.serialPortCount) {  // A damaged snapshot can ask for that.
        throw emu::InputError("there are more isa-serial devices than serial ports");
    }
    std::vector<Port> ports;
    while (ports.size() + devices.size() < config.serialPortCount) {
        ports.push_back({kSerialPorts.at(ports.size())});
    }
    for (const DeviceConfig& device : devices) {
        const auto given = [&](std::string_view key) { return device.get<std::optional<u64>>(key); };
        const SerialPort usual = kSerialPorts.at(given("index").value_or(ports.size()));
        ports.push_back({{static_cast<u16>(given("iobase").value_or(usual.base)),
                          static_cast<unsigned>(given("irq").value_or(usual.irq))},
                         device.get<bool>("msmouse")});
    }
    return ports;
}

// Ports share IRQs, and each is high while any of its ports asks.
using Uarts = std::vector<std::pair<unsigned, const Uart16550*>>;

emu::IrqLine sharedLine(const emu::IrqLine& line, const Port& port, const std::shared_ptr<Uarts>& uarts) {
    return emu::IrqLine{[line, irq = port.irq, own = uarts->size(), uarts](bool level) {
        for (std::size_t index = 0; index < uarts->size(); ++index) {
            const auto& [otherIrq, other] = (*uarts)[index];
            level |= index != own && otherIrq == irq && other->isInterrupting();
        }
        line.set(level);
    }};
}

}  // namespace

Uart16550& addSerialPorts(Mainboard& board, const BoardConfig& config, emu::CharSink& firstOutput) {
    emu::Machine& machine = board.machine;
    const auto uarts = std::make_shared<Uarts>();
    Uart16550* first = nullptr;
    SerialMouse* lastMouse = nullptr;
    for (const Port& port : portsOf(config)) {
        const std::size_t index = uarts->size();
        const std::string name = index == 0 ? "uart" : fmt::format("uart{}", index + 1);
        SerialMouse* mouse =
            port.hasMouse ? &machine.makeDevice<SerialMouse>(name + "-mouse", machine.inputs()) : nullptr;
        auto& uart = machine.makeDevice<Uart16550>(
            name, machine.clock(), mouse != nullptr ? mouse->line() : machine.inputs(),
            index == 0 ? firstOutput : *config.furtherSerialPorts.at(index - 1),
            sharedLine(board.isa().claimIrq(port.irq), port, uarts),
            emu::channel::kSerial[mouse != nullptr ? 0 : index]);
        try {
            board.isa().claimPorts({port.base, Uart16550::kPortCount, &uart});
        } catch (const emu::InputError& cause) {
            throw emu::InputError(fmt::format("serial port {}: {}", index + 1, cause.what()));
        }
        if (mouse != nullptr) {
            uart.connectPower(emu::IrqLine{[mouse](bool isOn) { mouse->setPower(isOn); }});
            mouse->setNext(std::exchange(lastMouse, mouse));
        }
        uarts->emplace_back(port.irq, &uart);
        first = first != nullptr ? first : &uart;
    }
    return *first;
}

std::vector<Bytes> describeIsaDevices(const BoardConfig& config) {
    using namespace aml;
    std::vector<Bytes> terms;
    for (const Port& port : portsOf(config)) {
        const std::size_t number = terms.size() + 1;
        terms.push_back(
            device(fmt::format("COM{}", number),
                   {name("_HID", eisaId("PNP0501")), name("_UID", integer(number)),
                    name("_CRS", resources({ports(port.base, Uart16550::kPortCount), isaIrq(port.irq)}))}));
    }
    const auto add = [&](std::string_view segment, std::string_view id, u16 base, u8 count) {
        terms.push_back(
            device(segment, {name("_HID", string(id)), name("_CRS", resources({ports(base, count)}))}));
    };
    if (const DeviceConfig* panic = config.find(kIsaPanic)) {
        add("PEVT", "QEMU0001", panic->get<u32>("ioport"), 1);
    }
    if (!config.firmware.items.empty()) {
        add("FWCF", "QEMU0002", kFwCfgPort, FwCfg::kPortCount);
    }
    return terms;
}

}  // namespace glassbox::devices::pc
