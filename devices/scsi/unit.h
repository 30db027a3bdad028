#pragma once

#include <map>
#include <memory>

#include "devices/scsi/command_set.h"
#include "emu/bus/device.h"

namespace glassbox::devices::scsi {

// A logical unit, for a transport that starts one command and then moves its data in parts of any size.
class Unit final : public emu::Device, private Link {
public:
    enum class Direction : u8 { None, ToInitiator, FromInitiator };
    // Of the target that it is in.
    struct Place {
        std::vector<u16> luns{0};
        bool isAddressed = true;  // Otherwise it answers for a unit that the target lacks.
    };

    explicit Unit(const std::function<std::unique_ptr<CommandSet>(Link&)>& makeCommands)
        : commands_(makeCommands(*this)) {}

    // Abandons any command before. The packet has at least 12 bytes.
    void start(Packet packet, const Place& place);
    Direction direction() const;
    // It falls to zero if the command fails on the way.
    u64 bytesLeft() const { return bytesLeft_; }
    // These take at most bytesLeft(), in the right direction. A read that fails gives zeros.
    void takeData(std::span<u8> into);
    void giveData(std::span<const u8> bytes);
    // Once no bytes are left.
    Sense sense() const { return sense_; }
    // For a transport that sends the sense data along with the status.
    void forgetSense() { sense_ = Sense::None; }
    // A reset by task management, which the next command is told of.
    void resetByInitiator();

    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum class Phase : u8 { Done, Reply, Read, Parameters, Write };
    // Smaller parts than this are gathered, since each access costs the host a system call.
    static constexpr u64 kBufferBytes = 16 << 10;

    void endCommand(Sense sense) override;
    void sendReply(Bytes reply) override;
    void sendMedium(u64 offset, u64 bytes) override { begin(Phase::Read, offset, bytes); }
    void receiveParameters(u32 bytes) override;
    void receiveMedium(u64 offset, u64 bytes) override { begin(Phase::Write, offset, bytes); }
    Sense lastSense() const override { return sense_; }
    const emu::GuestLog& guestLog() override { return log(); }

    void begin(Phase phase, u64 offset, u64 bytes);
    void reportLuns(Packet packet, const Place& place);
    void answerForNobody(Packet packet);
    void sendAtMost(Bytes reply, u64 mostBytes);
    bool fetch(std::span<u8> into);
    void store(std::span<const u8> bytes);

    const std::unique_ptr<CommandSet> commands_;
    Phase phase_ = Phase::Done;
    u64 offset_ = 0, bytesLeft_ = 0;  // In the medium, and for the transport.
    std::vector<u8> buffer_;          // What is ready to be taken, or has been given and not yet stored.
    u32 taken_ = 0;                   // Of the buffer.
    Sense sense_ = Sense::None;
    u8 lastCommand_ = 0;
    bool wasReset_ = false;
};

// The units behind one adapter, by target and LUN.
class Bus {
public:
    static constexpr u32 kMostTarget = 255, kMostLun = 16'383;

    virtual ~Bus() = default;

    // With no target it takes the first whose LUN is free, and returns it. Throws InputError.
    u32 attach(Unit& unit, std::optional<u64> target, u32 lun);
    // Null if the target has no unit. If it lacks only that LUN, another answers for it, as `place` says.
    Unit* find(u32 target, u32 lun, Unit::Place& place) const;
    std::vector<Unit*> unitsOf(u32 target) const;

private:
    std::map<u32, std::map<u16, Unit*>> targets_;
};

}  // namespace glassbox::devices::scsi
