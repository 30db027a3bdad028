#pragma once

#include <bit>

#include "devices/pci/pci_function.h"
#include "devices/usb/device.h"
#include "emu/base/clock.h"

namespace glassbox::devices::usb {

inline constexpr std::chrono::microseconds kFrame{1000}, kMicroframe{125};

// What the three kinds of host controller share.
class Controller : public emu::Device, public PortOwner {
public:
    void connect(PciFunction& card) { card_ = &card; }
    emu::DmaPort& dma() { return dma_; }
    // It is called after transfers, which may take the host far longer than a step.
    void afterWork(std::function<void()> listener) { afterWork_ = std::move(listener); }

protected:
    Controller(emu::Bus& bus, emu::Clock& clock)
        : clock_(clock), dma_(bus), timer_(clock, [this] { work(); }) {}

    PciFunction& card() const { return *card_; }
    emu::Nanoseconds now() const { return clock_.now(); }
    emu::Timer& timer() { return timer_; }
    void workBy(emu::Nanoseconds time) { timer_.fireAt(std::min(timer_.deadline(), time)); }
    void endSlice() const { afterWork_(); }

    // The structures in memory are made of little-endian words, as the host's are.
    template <typename Structure>
    Structure load(u64 address) const {
        std::array<u8, sizeof(Structure)> bytes{};
        dma_.read(address, bytes);
        return std::bit_cast<Structure>(bytes);
    }
    template <typename Structure>
    void store(u64 address, const Structure& structure) const {
        dma_.write(address, std::bit_cast<std::array<u8, sizeof(Structure)>>(structure));
    }

    // For decoded().
    static emu::Table portTable(std::string title) {
        return {.title = std::move(title), .columns = {"port", "PORTSC", "device", "state"}};
    }
    static void addPortRow(emu::Table& table, u32 status, const usb::Device* device, std::string state) {
        table.rows.push_back({std::to_string(table.rows.size() + 1), fmt::format("{:#x}", status),
                              device != nullptr ? device->label() : "none", std::move(state)});
    }
    // Why it does not follow its schedule, or else nothing.
    std::string whyIdle(bool isRunning) const {
        if (!isRunning) {
            return "The controller is halted.";
        }
        return dma_.isEnabled() ? "" : "The controller is no bus master, so it does no transfers.";
    }

private:
    // When its timer fires.
    virtual void work() = 0;

    emu::Clock& clock_;
    emu::DmaPort dma_;
    emu::Timer timer_;
    PciFunction* card_ = nullptr;
    std::function<void()> afterWork_ = [] {};
};

// The configuration space of any of them.
class Card final : public PciFunction {
public:
    enum class Interface : u8 { Uhci = 0x00, Ehci = 0x20, Xhci = 0x30 };
    struct Chip {
        u16 vendor, device;
        Interface interface;
        unsigned pin;
        bool hasMsi = false;
    };

    // Only xHCI can have MSI or a table of MSI-X.
    Card(emu::Bus& bus, const Chip& chip, Controller& controller, MsixTable* table = nullptr);
};

}  // namespace glassbox::devices::usb
