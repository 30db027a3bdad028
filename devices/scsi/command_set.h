#pragma once

#include <string>

#include "devices/bytes.h"
#include "emu/base/state_visitor.h"
#include "emu/bus/guest_log.h"

// SCSI's commands, whatever carries them: ATAPI, USB or virtio.
namespace glassbox::devices::scsi {

using Packet = std::span<const u8>;  // A command descriptor block, filled out to at least 12 bytes.

enum class Sense : u16 {  // The key, then the additional code.
    None = 0,
    NoMedium = 0x023a,
    WriteError = 0x030c,
    ReadError = 0x0311,
    ParametersCutShort = 0x051a,
    UnknownCommand = 0x0520,
    OutOfRange = 0x0521,
    InvalidField = 0x0524,
    NoSuchUnit = 0x0525,
    InvalidParameter = 0x0526,
    OutOfSequence = 0x052c,
    CannotSave = 0x0539,
    RemovalPrevented = 0x0553,
    WrongKindOfTrack = 0x0564,
    MediumChanged = 0x0628,
    WasReset = 0x0629,
    WriteProtected = 0x0727,
    Miscompare = 0x0e1d,
};

inline constexpr u8 kRequestSense = 0x03, kInquiry = 0x12, kModeSelect6 = 0x15, kModeSense6 = 0x1a;
inline constexpr u8 kAllPages = 0x3f;

// Sense data in the fixed format (SPC-3, 4.5.3).
Bytes senseData(Sense sense, bool hasQualifier = true);
// Fills in a reply's first two bytes, which count the rest.
inline Bytes withLength(const Bytes& rest) { return Bytes{}.be(2, rest.size()).add(rest); }

// The way to the initiator. Each command calls one of the first five functions, once.
class Link {
public:
    enum class Power : u8 { Active, Standby, Sleep };

    virtual ~Link() = default;

    virtual void endCommand(Sense sense) = 0;
    virtual void sendReply(Bytes reply) = 0;
    // These have the data pass through readMedium(), takeParameters() and writeMedium().
    virtual void sendMedium(u64 offset, u64 bytes) = 0;
    virtual void receiveParameters(u32 bytes) = 0;
    virtual void receiveMedium(u64 /*offset*/, u64 /*bytes*/) { endCommand(Sense::WriteProtected); }

    // Of the command before.
    virtual Sense lastSense() const = 0;
    virtual void setPower(Power /*power*/) {}
    virtual const emu::GuestLog& guestLog() = 0;
};

// What one kind of device does with commands. This part is what they all share (SPC-3).
class CommandSet {
public:
    CommandSet(Link& link, std::string serial) : link_(link), serial_(std::move(serial)) {}
    CommandSet(const CommandSet&) = delete;
    CommandSet& operator=(const CommandSet&) = delete;
    virtual ~CommandSet() = default;

    virtual void execute(Packet packet) = 0;
    virtual bool readMedium(u64 offset, std::span<u8> into) = 0;
    virtual Sense takeParameters(std::span<const u8> list) = 0;
    virtual Sense writeMedium(u64 /*offset*/, std::span<const u8> /*bytes*/, bool /*isLast*/) {
        return Sense::WriteProtected;
    }

    // In a few words, for a debugger.
    virtual std::string describe() const = 0;
    virtual void reset() = 0;
    virtual void visitState(emu::StateVisitor& v) = 0;

protected:
    struct VitalPage {
        u8 code;
        Bytes contents;
    };

    Link& link() const { return link_; }
    void complete(Sense sense = Sense::None) { link_.endCommand(sense); }
    void answer(Bytes reply, u64 mostBytes);
    // For the many commands that have their allocation length in bytes 7 and 8.
    void answer(Bytes reply, Packet packet) { answer(std::move(reply), bigEndian(packet, 7, 2)); }
    // The pages that all devices have, and then `more`, in the order of their codes.
    void tellVitalData(Packet packet, u8 deviceType, std::span<const VitalPage> more = {});
    // MODE SELECT, which cannot save pages.
    void askForModePages(Packet packet);

private:
    Link& link_;
    const std::string serial_;
};

// A mode page's usual values, and the bits that may change. Each has its code and its length first.
struct ModePage {
    Bytes defaults, changeable;
};
// Whether they are the same from their lengths on, but for the bits that may change.
bool agree(std::span<const u8> wanted, std::span<const u8> current, std::span<const u8> changeable);
// Shows each page of a MODE SELECT's list, until `take` refuses one.
Sense forEachModePage(std::span<const u8> pages, const std::function<bool(std::span<const u8>)>& take);

}  // namespace glassbox::devices::scsi
