// The devices that report a guest that has hung or panicked.

#include "devices/models/workshop.h"
#include "devices/watchdog/i6300esb.h"
#include "devices/words.h"

namespace glassbox::devices {

namespace {

using Type = DeviceProperty::Type;

void makeEsbWatchdog(Workshop& shop) {
    auto& watchdog = shop.make<EsbWatchdog>("", shop.supplies().clock, shop.alarm(Alarm::Watchdog));
    shop.plug(shop.make<EsbFunction>("-pci", shop.supplies().bus, watchdog));
}

// One register, as QEMU's docs/specs/pvpanic.rst defines it. It reads as the events that it knows.
class PanicRegister final : public emu::Device {
public:
    static constexpr u32 kPanicked = 1, kHandlesPanic = 2, kShutsDown = 4;

    explicit PanicRegister(Workshop& shop)
        : known_(shop.config().get<u32>("events") & (kPanicked | kHandlesPanic | kShutsDown)),
          panic_(shop.alarm(Alarm::Panic)),
          shutDown_(shop.alarm(Alarm::ShutDown)) {}

    std::span<const emu::Register> registers() const override {
        static const std::array kRegisters{
            emu::readWrite(0, "EVENTS", &PanicRegister::known, &PanicRegister::report).wide(1)};
        return kRegisters;
    }
    std::vector<emu::Table> decoded() const override {
        return {
            {.title = "Panics",
             .columns = {"reported since the reset"},
             .rows = {{reported_ == 0 ? "nothing"
                                      : joinWords({wordIf((reported_ & kPanicked) != 0, "a panic"),
                                                   wordIf((reported_ & kHandlesPanic) != 0, "a crash kernel"),
                                                   wordIf((reported_ & kShutsDown) != 0, "a shutdown")})}}}};
    }
    void reset() override { reported_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("reported", reported_); }

private:
    u32 known() const { return known_; }
    void report(u32 events) {
        events &= known_;
        reported_ |= events;
        if ((events & kPanicked) != 0) {
            panic_();
        } else if ((events & kShutsDown) != 0) {
            shutDown_();
        }
    }

    const u32 known_;
    const std::function<void()> panic_, shutDown_;
    u32 reported_ = 0;
};

class PanicFunction final : public PciFunction {
public:
    PanicFunction(emu::Bus& bus, PanicRegister& events) : PciFunction(bus, {0x1b36, 0x0011, 0x08'8000, 1}) {
        addMemoryBar(0, 16, events);
    }
};

constexpr DeviceProperty kEvents{
    .name = "events",
    .type = Type::Number,
    .meaning = "the sum of 1 for a panic, 2 for a crash kernel and 4 for a shutdown",
    .usual = 7};
constexpr std::array kPciPanicProperties{kEvents};
constexpr std::array kIsaPanicProperties{
    DeviceProperty{.name = "ioport", .type = Type::Number, .meaning = "its port", .usual = 0x505}, kEvents};

void makeIsaPanic(Workshop& shop) {
    shop.isa().claimPorts({shop.config().get<u32>("ioport"), 1, &shop.make<PanicRegister>("", shop)});
}

void makePciPanic(Workshop& shop) {
    auto& events = shop.make<PanicRegister>("", shop);
    shop.plug(shop.make<PanicFunction>("-pci", shop.supplies().bus, events));
}

}  // namespace

constinit const DeviceModel kEsbWatchdog{
    .name = "i6300esb",
    .description = "the watchdog of Intel's 6300ESB",
    .make = makeEsbWatchdog,
};
constinit const DeviceModel kIsaPanic{
    .name = "pvpanic",
    .description = "a port by which the guest reports a panic",
    .socket = DeviceModel::Socket::Isa,
    .properties = kIsaPanicProperties,
    .make = makeIsaPanic,
    .family = "pc",
    .isSingle = true,
};
constinit const DeviceModel kPciPanic{
    .name = "pvpanic-pci",
    .description = "a PCI function by which the guest reports a panic",
    .properties = kPciPanicProperties,
    .make = makePciPanic,
};

}  // namespace glassbox::devices
