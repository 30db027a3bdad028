#pragma once

#include "devices/e1000/controller.h"

namespace glassbox::devices::e1000 {

// Intel's 82574L. It adds to the 82540EM a second queue each way, two more forms of receive descriptor,
// checks of received checksums, and MSI-X. Sections are those of its own data sheet.
class ExpressController final : public Controller {
public:
    static constexpr u16 kDeviceId = 0x10d3;
    static constexpr unsigned kVectorCount = 5;

    struct Messages {
        std::function<bool()> usesVectors = [] { return false; };  // MSI-X is enabled.
        std::function<void(unsigned vector)> signal = [](unsigned) {};
    };

    ExpressController(emu::Bus& bus, emu::Clock& clock, emu::InputQueue& inputs,
                      std::optional<emu::NetworkLink> link, const emu::MacAddress& address,
                      std::function<void()> afterSending, u32 boardRevision)
        : Controller(bus, clock, inputs, link, address, std::move(afterSending), boardRevision, kDeviceId) {}

    void connectMessages(Messages messages) { messages_ = std::move(messages); }

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // What belongs to one transmit queue.
    struct Sender {
        Ring ring;
        Descriptor checksumContext, segmentContext;
        u32 firstCommand, firstOptions;
    };
    // What a reset clears, beside the State.
    struct Extras {
        u32 control, autoCleared, autoMasked, vectors, signalled, eepromWrite;
        u32 filterControl, splitSizes, spreading, timeIncrement;
        u32 heldQueue, heldHashKind, heldHash, heldChecks;
        Ring secondReceiveRing;
        Sender secondSender;
        std::array<u32, 32> redirections;
        std::array<u32, 10> hashKey;
        std::array<u32, 64> settings;
        u64 time;  // SYSTIM, as it was at `timeSince`.
        emu::Nanoseconds timeSince;

        void visitState(emu::StateVisitor& v);
    };

    template <auto... kPath>
    u32 extra() const {
        return (extras_.*....*kPath);
    }
    template <auto... kPath>
    void setExtra(u32 value) {
        (extras_.*....*kPath) = value;
    }
    template <auto kArray, unsigned kFirst = 0>
    u32 extraAt(unsigned index) const {
        return (extras_.*kArray)[kFirst + index];
    }
    template <auto kArray, unsigned kFirst = 0>
    void setExtraAt(unsigned index, u32 value) {
        (extras_.*kArray)[kFirst + index] = value;
    }
    std::vector<emu::Register> ownRegisters() const;

    void resetMac() override;
    u32 status() const;
    u32 nvmControl() const;
    void readNvm(u32 value);
    void writeNvm(u32 value);
    u16 readPhy(unsigned number) const override;
    bool writePhy(unsigned number, u16 value) override;
    u64 time() const;
    u32 timeHalf(unsigned half) const { return halfOf(time(), half); }
    void setTimeHalf(unsigned half, u32 value);
    void setTimeIncrement(u32 value);

    bool isAsserted() const { return (state_.causes & state_.enabled) != 0; }
    u32 causes() const { return state_.causes | (isAsserted() ? 1U << 31 : 0); }
    void noteCausesRead();
    void setCauses(u32 causes);
    void raise(u32 causes) override;
    void driveLine() override;

    void transmit() override;
    void swapSenders();

    void inspect(std::span<const u8> frame) override;
    Ring& heldRing() override {
        return extras_.heldQueue != 0 ? extras_.secondReceiveRing : state_.receiveRing;
    }
    u32 receiveCapacity() const override {
        return state_.receiveRing.size() + extras_.secondReceiveRing.size();
    }
    std::size_t bufferBytes() const override;
    void fillDescriptor(Ring& ring) override;

    Messages messages_;
    Extras extras_{};
    std::vector<u8> secondGathered_;
    bool isSecondSending_ = false;  // Only within transmit().
    u16 phyPage_ = 0;
    std::array<std::array<u16, 16>, 8> phyPages_{};  // The upper registers of the pages but the first.
};

}  // namespace glassbox::devices::e1000
