#pragma once

#include <memory>

#include "devices/models/alarm.h"
#include "devices/models/device_config.h"
#include "devices/models/isa_bus.h"
#include "devices/pci/pci_function.h"
#include "devices/virtio/console_port.h"
#include "emu/base/clock.h"
#include "emu/base/random_stream.h"
#include "emu/io/char_sink.h"
#include "emu/io/disk.h"
#include "emu/io/folder.h"

namespace glassbox::emu {
class Display;
class SoundSink;
}  // namespace glassbox::emu

namespace glassbox::devices {

struct DeviceBus;

// What the flags say of a drive.
struct DriveFacts {
    std::string id, path;  // The path is empty if it has no medium.
    bool isCdrom, takesDiscards;
};

namespace virtio {
class Function;
}

// What a model's factory works with. The factory makes the parts of one device, and plugs one of them in.
class Workshop {
public:
    // What the machine lends to every device.
    struct Supplies {
        emu::Bus& bus;
        emu::Clock& clock;
        emu::InputQueue& inputs;
        emu::RandomStream* random;       // Null on a board of revision 2.
        std::function<void()> endSlice;  // Gives the host its turn after this instruction.
        u32 revision;                    // Of the board.
    };

    virtual ~Workshop() = default;

    virtual const Supplies& supplies() const = 0;
    virtual const DeviceConfig& config() const = 0;
    // What the property of that type names. These throw InputError.
    virtual std::shared_ptr<emu::Disk> openDisk() = 0;
    virtual std::unique_ptr<emu::Folder> openFolder() = 0;
    virtual std::optional<emu::NetworkLink> link() const = 0;
    // The far ends of the machine's virtio-serial.
    virtual virtio::ConsoleConfig consolePorts() = 0;
    // Throws InputError if the board has none.
    virtual IsaBus& isa() = 0;
    virtual bool hasIsa() const = 0;
    // All that the user has added, for a controller to find those that go on it.
    virtual std::span<const DeviceConfig> allDevices() const = 0;
    // A new voice on the -audiodev of that id, or on the usual one. Null if it leads nowhere.
    virtual emu::SoundSink* openVoice(const std::string& audiodev) = 0;
    // Where the device's own memory lies in the machine's RAM. See DeviceModel::ramBytes.
    virtual u64 ownRam() const = 0;
    // Makes it the machine's screen. Returns the one that was that until now, or null.
    virtual const emu::Display* show(const emu::Display& display) = 0;
    // What a device calls to report that of its guest.
    virtual std::function<void()> alarm(Alarm alarm) = 0;

    // Empty if it has been given no drive.
    virtual std::optional<DriveFacts> driveFacts() const = 0;
    // Those that the devices so far have offered: see device_bus.h.
    virtual std::vector<DeviceBus>& buses() = 0;
    // Where firmware finds the function that has just been plugged in.
    virtual const std::string& firmwarePath() const = 0;
    // Tells firmware of its drive, if that has a boot index.
    virtual void bootFrom(const std::string& path) = 0;

    // The machine owns the part, resets it and saves it. Its name is the device's with the suffix.
    template <typename Part, typename... Arguments>
    Part& make(std::string_view suffix, Arguments&&... arguments) {
        return static_cast<Part&>(
            adopt(suffix, std::make_unique<Part>(std::forward<Arguments>(arguments)...)));
    }
    // These throw InputError if the place is not to be had. A virtio function gets its transports here.
    virtual void plug(PciFunction& function) = 0;
    virtual void plug(virtio::Function& function) = 0;

private:
    virtual emu::Device& adopt(std::string_view suffix, std::unique_ptr<emu::Device> part) = 0;
};

}  // namespace glassbox::devices
