#pragma once

#include "devices/usb/device.h"
#include "emu/base/clock.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices::usb {

// A human interface device (HID 1.11) with one report of input. Input waits in its channel until the host
// polls, so none is lost, but what comes before the device is configured is dropped.
class Hid : public Device {
public:
    struct Options {
        std::string serial;
        Speed fastest = Speed::High;
    };

    void visitState(emu::StateVisitor& v) override;

protected:
    struct Kind {
        std::string name;
        u8 bootProtocol;  // With 0 it has none.
        u8 reportBytes;
        Bytes reportDescriptor;
        emu::Channel channel;
    };

    Hid(emu::Clock& clock, emu::InputQueue& inputs, Kind kind, const Options& options);

    std::vector<u8> takeInput(std::size_t bytes) { return inputs_.take(kind_.channel, bytes); }
    void putBack(std::span<const u8> bytes) { inputs_.putBack(kind_.channel, bytes); }
    bool usesBootProtocol() const { return protocol_ == 0; }
    void restart() override;

private:
    // Takes input up to the next change that is worth a report. Returns whether there is one.
    virtual bool advance() = 0;
    virtual Bytes report() const = 0;
    // Null unless it has a report of output.
    virtual u8* lights() { return nullptr; }

    Reply serveClass(const Request& request, std::span<const u8> data) override;
    Result move(u8 endpointAddress, std::span<u8> data) override;
    std::string remarks() const override;
    void noteArrival();
    void startIdling();

    emu::Clock& clock_;
    emu::InputQueue& inputs_;
    const Kind kind_;
    emu::Timer idle_;
    u8 idleRate_ = 0;  // In units of 4 ms. With 0 it reports only changes.
    u8 protocol_ = 1;
    bool isRepeatDue_ = false;
};

class Keyboard final : public Hid {
public:
    Keyboard(emu::Clock& clock, emu::InputQueue& inputs, const Options& options);

    void visitState(emu::StateVisitor& v) override;

private:
    bool advance() override;
    Bytes report() const override;
    u8* lights() override { return &lights_; }
    void restart() override;
    bool takeScanCode(u8 byte);
    bool change(u8 usage, bool isDown);

    std::vector<u8> held_;  // Usages, in the order in which they were pressed.
    u8 lights_ = 0;
    // Of the scan code that is coming in.
    u8 prefix_ = 0, pauseBytesLeft_ = 0;
    bool isRelease_ = false;
};

// A mouse, or a tablet, which tells its position instead of its movement. Each has three buttons and a wheel.
class Pointer final : public Hid {
public:
    Pointer(emu::Clock& clock, emu::InputQueue& inputs, const Options& options, bool isTablet);

    void visitState(emu::StateVisitor& v) override;

private:
    bool advance() override;
    Bytes report() const override;
    void restart() override;
    bool merge(std::span<const u8> event);

    const bool isTablet_;
    u8 buttons_ = 0;
    i32 x_ = 0, y_ = 0, wheel_ = 0;
};

}  // namespace glassbox::devices::usb
