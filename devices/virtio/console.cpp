#include "devices/virtio/console.h"

#include <algorithm>
#include <bit>

namespace glassbox::devices::virtio {

namespace {

constexpr u64 kHasSeveralPorts = 1 << 1;
constexpr unsigned kControlToDriver = 2, kControlFromDriver = 3;
// 5.3.6.2
enum Event : u8 { kDriverIsReady, kPortExists, kPortIsReady = 3, kIsConsole, kIsOpen = 6, kHasName };

// 5.3.2: a pair of queues for port 0, then the control queues, then a pair for each further port.
unsigned receiveQueueOf(unsigned port) { return port == 0 ? 0 : 2 * port + 2; }
unsigned portOf(unsigned queue) { return queue < 2 ? 0 : queue / 2 - 1; }

bool needsControl(const ConsoleConfig& config) {
    return !config.furtherPorts.empty() || !config.firstName.empty() || !config.hasFirstPort;
}

unsigned portCountOf(const ConsoleConfig& config) {
    const auto& ports = config.furtherPorts;
    return ports.empty() ? 1 : std::ranges::max(ports, {}, &ConsolePort::number).number + 1;
}

}  // namespace

Console::Console(emu::Bus& bus, emu::InputQueue& inputs, const ConsoleConfig& config)
    : Function(bus, Id::Console, needsControl(config) ? 2 * portCountOf(config) + 2 : 2,
               needsControl(config) ? kHasSeveralPorts : 0),
      inputs_(inputs),
      hasControl_(needsControl(config)),
      ports_(portCountOf(config)) {
    ports_[0] = {
        config.hasFirstPort, {0, config.firstName, true, config.output}, emu::channel::kVirtioConsole};
    for (const ConsolePort& port : config.furtherPorts) {
        ports_[port.number] = {true, port, port.channel()};
    }
    for (const Port& port : ports_) {
        if (port.isPresent) {
            inputs.onArrival(port.channel,
                             [this, queue = receiveQueueOf(port.farEnd.number)] { drain(queue); });
        }
    }
}

Bytes Console::configuration() const {
    return hasControl_ ? Bytes{}.le(4, 0).le(4, ports_.size()).zeros(4) : Bytes{};
}

std::vector<emu::Table> Console::decoded() const {
    if (!hasControl_) {
        return {};
    }
    emu::Table table{.title = "Ports", .columns = {"number", "name", "kind", "in the guest"}};
    for (const Port& port : ports_) {
        if (port.isPresent) {
            table.rows.push_back({std::to_string(port.farEnd.number), port.farEnd.name,
                                  port.farEnd.isConsole ? "console" : "port",
                                  port.isOpen ? "open" : "closed"});
        }
    }
    return {table};
}

void Console::visitState(emu::StateVisitor& v) {
    Function::visitState(v);
    for (unsigned number = 0; hasControl_ && number < ports_.size(); ++number) {
        v.enter(fmt::format("port{}", number));
        v("owedEvents", ports_[number].owedEvents)("isOpen", ports_[number].isOpen);
        v.leave();
    }
}

void Console::restart() {
    Function::restart();
    for (Port& port : ports_) {
        port.owedEvents = 0;
        port.isOpen = false;
    }
}

// A control message may call for an answer, or open a port for which input waits.
void Console::onNotify(unsigned index) {
    drain(index);
    if (hasControl_ && index == kControlFromDriver) {
        drain(kControlToDriver);
        for (unsigned number = 0; number < ports_.size(); ++number) {
            drain(receiveQueueOf(number));
        }
    }
}

// Drivers drop what comes for a port that no program has open, so it waits here.
bool Console::isReadyFor(unsigned index) const {
    if (index % 2 != 0) {
        return true;
    }
    if (index == kControlToDriver) {
        return std::ranges::any_of(ports_, [](const Port& port) { return port.owedEvents != 0; });
    }
    const Port& port = ports_[portOf(index)];
    const bool listens = port.isOpen || !hasControl_ || !hasAccepted(kHasSeveralPorts);
    return port.isPresent && listens && inputs_.waiting(port.channel) != 0;
}

u32 Console::serve(unsigned index, const Chain& chain) {
    if (index == kControlToDriver) {
        return tell(chain.writable);
    }
    if (index == kControlFromDriver) {
        obey(chain.readable);
        return 0;
    }
    const Port& port = ports_[portOf(index)];
    if (index % 2 == 0) {
        const std::vector<u8> bytes = inputs_.take(port.channel, chain.writable.size());
        chain.writable.write(0, bytes);
        return bytes.size();
    }
    for (const u8 byte :
         chain.readable.readAll(hasControl_ ? kMostBytesPerPortRequest : kMostBytesPerRequest)) {
        if (port.farEnd.output != nullptr) {
            port.farEnd.output->put(byte);
        }
    }
    return 0;
}

void Console::obey(const Buffers& message) {
    std::array<u8, 8> fields{};
    message.read(0, fields);
    const u64 number = littleEndian(fields, 0, 4), event = littleEndian(fields, 4, 2);
    const bool isSet = littleEndian(fields, 6, 2) != 0;
    if (event == kDriverIsReady) {
        for (Port& port : ports_) {
            port.owedEvents |= isSet && port.isPresent ? 1 << kPortExists : 0;
        }
        return;
    }
    if (number >= ports_.size() || !ports_[number].isPresent) {
        return log().error("a control message is for port {}, which does not exist", number);
    }
    Port& port = ports_[number];
    if (event == kIsOpen) {
        port.isOpen = isSet;
    } else if (event == kPortIsReady && isSet) {
        port.owedEvents |= 1 << kIsOpen | (port.farEnd.isConsole ? 1 << kIsConsole : 0) |
                           (port.farEnd.name.empty() ? 0 : 1 << kHasName);
    }
}

u32 Console::tell(const Buffers& into) {
    const auto port = std::ranges::find_if(ports_, [](const Port& each) { return each.owedEvents != 0; });
    const unsigned event = std::countr_zero(port->owedEvents);
    port->owedEvents &= ~(1U << event);
    Bytes message = Bytes{}.le(4, port - ports_.begin()).le(2, event).le(2, 1);
    if (event == kHasName) {
        message.text(port->farEnd.name);
    }
    into.write(0, message);
    return message.size();
}

}  // namespace glassbox::devices::virtio
