#pragma once

#include <map>

#include "devices/boards/board.h"
#include "frontend/base/property_list.h"

namespace glassbox::frontend {

// One -drive or -blockdev, before the board is known.
struct DriveRequest : devices::DriveConfig {
    enum class Interface : u8 { Ide, Floppy, Flash, Virtio, None };

    std::optional<Interface> interface;
    // Without any of these, it takes the first place that is left at the end.
    std::optional<u32> place, busNumber, unit;
    std::optional<bool> snapshot;
    bool isClaimed = false;
};

// Gathers -drive, its short forms and -blockdev.
class DriveList {
public:
    using Interface = DriveRequest::Interface;

    // These throw InputError with the cause alone.
    void add(std::string_view properties);
    // A node is a drive with if=none, whose id is its name.
    void addNode(std::string_view description);
    // For -M pflash0= and pflash1=
    void useAsFlash(u32 index, const std::string& id) { flashIds_[index] = id; }
    // With no interface it gets the board's own.
    DriveRequest& add(std::string_view path, std::optional<Interface> interface, std::optional<u32> index,
                      bool isCdrom = false);
    // For a -device: takes the drive with that id, which must have if=none.
    DriveRequest& claim(const std::string& id);

    // For a stored machine, whose devices need not be given again.
    void keepUnclaimed() { keepsUnclaimed_ = true; }

    // Puts the drives into the configuration, each with if=virtio along with its device. Throws InputError.
    void finish(const devices::Board& board, devices::BoardConfig& config, bool areSnapshots);

private:
    void append(const DriveRequest& drive);
    emu::DiskSpec parseNode(std::string_view properties);
    void claimFlash();
    void place(Interface interface, const devices::Board& board);

    std::vector<DriveRequest> drives_;
    std::map<u32, std::string> flashIds_;
    bool keepsUnclaimed_ = false;
};

// The rows of -drive and of its short forms.
std::vector<Flag> driveFlags(DriveList& drives);

}  // namespace glassbox::frontend
