#pragma once

#include <functional>
#include <optional>

#include "devices/bytes.h"
#include "emu/bus/device.h"

namespace glassbox::devices::usb {

class Device;

enum class Speed : u8 { Full, High, Super };
enum class Token : u8 { Setup, In, Out };
enum class Handshake : u8 { Ack, Nak, Stall };
struct Result {
    Handshake handshake;
    u32 bytes = 0;  // Fewer than were asked for end the transfer, as a short packet does.
};

const char* nameOf(Speed speed);

// A socket of a controller or of a hub. What is plugged in stays for the life of the machine.
struct Port {
    Speed slowest = Speed::Full, fastest = Speed::Full;
    Device* device = nullptr;
    // A device that has answered NAK may now have more to say.
    std::function<void()> wake = [] {};

    // Of a port that EHCI shares with a companion controller.
    bool isHandedOver = false;
    std::function<void()> onHandOver;
    std::string companionPath;  // Where firmware finds that controller.
};

// A controller or a hub.
class PortOwner {
public:
    virtual ~PortOwner() = default;
    virtual std::span<Port> ports() = 0;
};

// What every device does (USB 2.0 and 3.0, chapter 9). It has one configuration, with one interface.
class Device : public emu::Device {
public:
    struct Endpoint {
        u8 address;
        u8 interruptBytes = 0, milliseconds = 0;  // With none, it is a bulk endpoint.
    };
    struct Description {
        u16 vendor, product;
        std::string name, serial;
        Speed fastest;
        std::array<u8, 3> interfaceClass;  // With the subclass and the protocol.
        std::vector<Endpoint> endpoints;
        Bytes classDescriptor;  // It goes between those of the interface and of the endpoints.
    };

    const Description& description() const { return description_; }
    void plugInto(Port& port);

    // For what it is plugged into.
    void resetBus(Speed fastest);
    Speed speed() const { return speed_; }
    void setAddress(u8 address) { address_ = address; }
    // Itself, or one behind it. Null if none has the address.
    virtual Device* find(u8 address) { return address == address_ ? this : nullptr; }
    // Of a hub: the device on that port, counted from 1, if the port is enabled.
    virtual Device* behind(unsigned /*port*/) { return nullptr; }
    // Any number of packets at once.
    Result transact(Token token, u8 endpoint, std::span<u8> data);

    std::vector<emu::Table> decoded() const override;
    void reset() override { resetBus(port_->fastest); }
    void visitState(emu::StateVisitor& v) override;

protected:
    static constexpr u8 kIn = 0x80;  // In the address of an endpoint, and the type of a request.
    struct Request {
        u8 type = 0, code = 0;
        u16 value = 0, index = 0, length = 0;

        u16 kind() const { return type << 8 | code; }
    };
    using Reply = std::optional<Bytes>;  // With none, the request is refused.

    explicit Device(Description description) : description_(std::move(description)) {}

    bool isConfigured() const { return configuration_ != 0; }
    void wake() const { port_->wake(); }
    void halt(u8 endpointAddress) { halted_ |= haltBit(endpointAddress); }

private:
    enum class Stage : u8 { Idle, DataIn, DataOut };

    // A request that is not a standard one. `data` is what the host has sent with it.
    virtual Reply serveClass(const Request& request, std::span<const u8> data) = 0;
    // On an endpoint of the description.
    virtual Result move(u8 endpointAddress, std::span<u8> data) = 0;
    // After a reset, and whenever its configuration is set.
    virtual void restart() = 0;
    // Its own state in words.
    virtual std::string remarks() const = 0;

    static u32 haltBit(u8 endpointAddress) {
        return 1U << (endpointAddress % 16 + (endpointAddress >> 7) * 16);
    }
    bool hasEndpoint(u8 address) const;
    Result control(Token token, std::span<u8> data);
    Result setUp(std::span<const u8> packet);
    Reply serve();
    Reply serveStandard();

    // descriptors.cpp
    Reply descriptor(u8 type, u8 index) const;
    Bytes identification(u8 type) const;
    Bytes configurationAt(Speed speed, u8 type) const;

    const Description description_;
    Port* port_ = nullptr;
    Speed speed_ = Speed::Full;
    u8 address_ = 0, configuration_ = 0;
    u32 halted_ = 0;
    // Of the control transfer in hand.
    Request request_;
    Stage stage_ = Stage::Idle;
    std::vector<u8> data_;  // What is left to send, or what has come.
};

}  // namespace glassbox::devices::usb
