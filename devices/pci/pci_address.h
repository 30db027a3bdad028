#pragma once

namespace glassbox::devices {

struct PciAddress {
    unsigned slot, function;

    bool operator==(const PciAddress&) const = default;
};

}  // namespace glassbox::devices
