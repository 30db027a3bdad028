#pragma once

#include <functional>

#include "emu/host/disk_image.h"
#include "frontend/base/property_list.h"

// QEMU describes a disk as a stack of nodes, each with a driver. Here a whole stack comes to one DiskSpec.
namespace glassbox::frontend {

// Takes the earlier node of that name, for another to lie on. Throws InputError.
using NodeFinder = std::function<emu::DiskSpec(const std::string& name)>;

// These throw InputError with the cause alone.

// Turns a JSON object into properties with dotted keys. Other text is returned as it is.
std::string flattenJson(std::string_view text);
emu::DiskSpec parseBlockNode(std::string_view properties, const NodeFinder& findNode);
// The properties that -drive and every node have alike.
void parseImageOptions(const PropertyList& list, emu::DiskSpec& disk);

}  // namespace glassbox::frontend
