#pragma once

#include "devices/bytes.h"
#include "devices/dma/isa_dma.h"
#include "devices/floppy/diskette.h"
#include "emu/base/clock.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// The 82077AA floppy disk controller in its AT mode, with its drives. Each sector takes kSectorTime, and all
// else is immediate. Images have no deleted sectors, so the commands for those are invalid, as are the scans.
class Fdc final : public emu::Device {
public:
    static constexpr std::chrono::microseconds kSectorTime{20};
    static constexpr unsigned kDmaChannel = 2, kUnitCount = 4;
    enum Offset : u8 { kDigitalOutput = 2, kTape, kMainStatus, kFifo, kDigitalInput = 7 };

    Fdc(emu::Clock& clock, IsaDma& dma, emu::IrqLine irq);

    void attach(unsigned unit, Diskette diskette) { drives_.at(unit) = std::move(diskette); }
    void noteChangeOfDisk(unsigned unit) { unstepped_ |= 1U << unit; }

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // In Polled, the CPU moves a sector's bytes through the FIFO.
    enum class Phase : u8 { Command, Searching, Polled, Result };
    enum class Job : u8 { Read, Write, Verify, Format, ReadId };
    struct Command;
    static constexpr u8 kSeekEnd = 0x20, kAbnormal = 0x40, kInvalid = 0x80, kReadyChanged = 0xc0;  // ST0
    static constexpr u8 kDefaultConfiguration = 0x20;

    // fdc.cpp
    bool isInReset() const { return !bitSet(output_, 2); }
    bool isGateOpen() const { return bitSet(output_, 3); }
    void setOutput(u32 value);
    void setRateSelect(u32 value);
    void restart();
    u32 mainStatus() const;
    u32 digitalInput() const;
    u32 fifo() const;
    void advanceFifo();
    void setFifo(u32 value);
    void enter(Phase phase, Bytes buffer = {});
    void interrupt(bool isPending);

    // fdc_commands.cpp
    u8 parameter(unsigned index) const { return littleEndian(command_, index, 1); }
    unsigned unit() const { return parameter(1) % kUnitCount; }
    void takeCommandByte(u8 byte);
    void specify();
    void senseDrive();
    void senseInterrupt();
    void recalibrate() { moveHead(0); }
    void seek() { moveHead(parameter(2)); }
    void seekRelative();
    void moveHead(u8 cylinder);
    void dumpRegisters();
    void version() { enter(Phase::Result, {0x90}); }
    void setPerpendicular();
    void configure();
    void lock();

    // fdc_transfer.cpp
    template <Job kJob>
    void start() {
        startJob(kJob);
    }
    void startJob(Job job);
    bool usesDma() const { return !bitSet(timings_[1], 0); }
    bool takesData() const { return job_ == Job::Write || job_ == Job::Format; }
    void findSector();
    void finishSector(bool isLast);
    void formatSector(const Diskette& diskette, bool isLast);
    bool stepToNextSector(const Diskette::Format& format);
    void finish(u8 status1 = 0);

    emu::Clock& clock_;
    IsaDma& dma_;
    emu::IrqLine irq_;
    emu::Timer timer_;
    std::array<std::optional<Diskette>, kUnitCount> drives_;

    u32 output_ = 0, tape_ = 0, rate_ = 0;
    Phase phase_ = Phase::Command;
    std::vector<u8> command_, buffer_;  // The buffer holds a sector, or the result.
    u32 position_ = 0;                  // In the buffer.
    bool isInterrupting_ = false;

    std::array<u8, kUnitCount> cylinders_{};
    std::array<u8, kUnitCount> unsensed_{};  // ST0 of a seek or of polling, or zero.
    u8 unstepped_ = 0;                       // A bit for each drive that still reports a change of disk.
    std::array<u8, 2> timings_{};            // From SPECIFY.
    u8 configuration_ = 0, precompensation_ = 0, perpendicular_ = 0, lastSector_ = 0;
    bool isLocked_ = false;

    Job job_ = Job::Read;
    Diskette::Place place_{};
    u8 sectorsDone_ = 0;
};

}  // namespace glassbox::devices
