#include "frontend/cli/pc_flags.h"

namespace glassbox::cli {

using emu::InputError;

void setBootOrder(devices::BoardConfig& config, std::string_view properties) {
    for (const Property& property : parseProperties(properties, "order")) {
        if (property.key == "menu") {
            config.hasBootMenu = property.choose("on", "off");
        } else if (property.key != "order") {
            property.refuse();
        } else if (property.value.empty() || property.value.size() > 3 ||
                   property.value.find_first_not_of(devices::kBootLetters) != std::string::npos) {
            throw InputError("expected up to three of a (floppy), c (hard disk), d (CD-ROM) and n (network)");
        } else {
            config.bootOrder = property.value;
        }
    }
}

}  // namespace glassbox::cli
