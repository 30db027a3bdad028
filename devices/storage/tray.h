#pragma once

#include <memory>

#include "emu/bus/device.h"
#include "emu/io/disk.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// Holds the medium of a CD-ROM or floppy drive, which the user can change while the machine runs. A medium
// that comes later stays with the host: its coming and all that is read from it are input, so the run
// replays.
class Tray final : public emu::Device, public emu::Disk {
public:
    struct Label {
        std::string drive;  // As the monitor names it.
        std::string path;   // Of the first medium.
        bool isForCds;
    };

    // The first medium may be null.
    Tray(emu::InputQueue& inputs, Label label, std::shared_ptr<emu::Disk> first);

    // For the drive. The listener is also called when state has been loaded, which is no news to the guest.
    std::shared_ptr<emu::Disk> asMedium() { return {std::shared_ptr<void>{}, this}; }
    void onChange(std::function<void(bool isNews)> listener) { changed_ = std::move(listener); }
    void setLockTest(std::function<bool()> isLocked) { isLocked_ = std::move(isLocked); }
    bool isEmpty() const { return holdsFirst() ? first_ == nullptr : bytes_ == 0; }

    // For the host.
    const Label& driveLabel() const { return label_; }
    bool isLocked() const { return isLocked_(); }
    std::string path() const;
    // It comes from the snapshot of another run, whose host had the medium.
    bool hasLostMedium() const { return !holdsFirst() && !isEmpty() && later() == nullptr; }
    emu::Channel channel() const { return channel_; }
    // Gives what to push into the channel so that this medium goes in, or none if it is null.
    std::vector<u8> offer(std::shared_ptr<emu::Disk> medium, const std::string& path);

    // The same for one that has been in the tray, and whose path passes the test. Empty if there is none.
    std::vector<u8> offerAgain(const std::function<bool(const std::string&)>& isWanted);

    u64 size() const override { return holdsFirst() && first_ ? first_->size() : bytes_; }
    bool isReadOnly() const override { return holdsFirst() && first_ ? first_->isReadOnly() : isReadOnly_; }
    bool read(u64 offset, std::span<u8> into) override;
    bool write(u64 offset, std::span<const u8> bytes) override;
    bool flush() override;

    using Device::read;
    using Device::write;
    std::vector<emu::Table> decoded() const override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Later {
        std::shared_ptr<emu::Disk> disk;
        std::string path;
    };

    bool holdsFirst() const { return ticket_ == 0; }
    emu::Disk* later() const;
    bool askOfLater(const std::function<bool(emu::Disk&)>& action);
    void takeChanges();

    emu::InputQueue& inputs_;
    const Label label_;
    const emu::Channel channel_;
    const std::shared_ptr<emu::Disk> first_;
    std::function<void(bool)> changed_ = [](bool) {};
    std::function<bool()> isLocked_ = [] { return false; };
    std::map<u64, Later> offered_;  // By ticket. They are kept, since the machine may go back to one.
    u64 ticket_ = 0, bytes_ = 0;
    bool isReadOnly_ = true;
};

}  // namespace glassbox::devices
