#pragma once

#include "frontend/options/device_flags.h"

namespace glassbox::frontend {

// Gathers -netdev, -nic and -net.
class NetworkList {
public:
    // The network that a machine has when no flag speaks of one. No flag can spell it.
    static constexpr std::string_view kDefaultId = "#default";

    std::vector<Flag> flags();
    // Puts the networks into options whose board is known, and their cards among the devices.
    // A stored machine has its cards already, so only those that the flags describe are added, to be
    // compared.
    void finish(RunOptions& options, DeviceList& devices, bool wantsDefault);
    bool isMentioned() const { return isMentioned_; }

private:
    struct Card {
        std::string model;  // If empty, the board's usual one.
        std::string properties;
        bool isDescribed = false;
    };

    void addNetdev(std::string_view text);
    void addNic(std::string_view text);
    void addNet(std::string_view text);
    void addNetwork(const std::string& id, const PropertyList& list, std::string_view otherKeys = "");
    void addCard(const PropertyList& list, std::string_view macKey, const std::string& network);

    std::vector<std::string> ids_;
    std::vector<emu::NetworkSpec> specs_;
    std::vector<Card> cards_;
    std::optional<std::size_t> hubCard_;  // That of -net nic, which -net user serves.
    std::optional<std::string> hubNetwork_;
    bool isMentioned_ = false;
};

// The flag that asks for a network like this one. `id` is the one that it has in a machine.
std::string flagFor(const emu::NetworkSpec& spec, const std::string& id);

}  // namespace glassbox::frontend
