// Commands for the guest's keyboard and screen.

#include <fmt/core.h>

#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "emu/io/keys.h"
#include "frontend/base/flags.h"
#include "frontend/base/screenshot.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/shell.h"

namespace glassbox::frontend {

using emu::InputError, emu::quote, emu::trimmed;

namespace {

const emu::Key& findKey(const std::string& name) {
    std::vector<std::string> names;
    for (const std::span<const emu::Key> table :
         {std::span<const emu::Key>{emu::kKeys}, {emu::kModifierKeys}}) {
        for (const emu::Key& key : table) {
            if (key.name == name) {
                return key;
            }
            names.emplace_back(key.name);
        }
    }
    throw InputError(fmt::format("there is no key {}{}", quote(name), suggestion(name, names)));
}

// They go down from the left, and up from the right. QEMU's time to hold them may follow.
std::vector<u8> strokesOf(std::string_view argument) {
    std::vector<u8> downs, ups;
    for (const std::string& name : emu::split(argument.substr(0, argument.find(' ')), "-")) {
        const std::vector<u8> down = findKey(name).bytes(true), up = findKey(name).bytes(false);
        downs.insert(downs.end(), down.begin(), down.end());
        ups.insert(ups.begin(), up.begin(), up.end());
    }
    downs.insert(downs.end(), ups.begin(), ups.end());
    return downs;
}

}  // namespace

Reply sendKeys(const Request& r) {
    r.shell.type(strokesOf(r.argument));
    return {};
}

Reply dumpScreen(const Request& r) {
    if (r.machine.display() == nullptr) {
        throw InputError("the machine has no screen");
    }
    constexpr std::string_view kFormatFlag = " -f ";
    const std::size_t flag = r.argument.rfind(kFormatFlag);
    const std::string path{trimmed(r.argument.substr(0, flag))};
    std::string_view format = path.ends_with(".png") ? "png" : "ppm";
    if (flag != std::string_view::npos) {
        format = trimmed(r.argument.substr(flag + kFormatFlag.size()));
    }
    if (format != "png" && format != "ppm") {
        throw InputError(fmt::format("there is no format {}; choose png or ppm", quote(format)));
    }
    r.shell.claims().check(emu::FileClaims::Use::Product, "screendump", path);
    emu::File{"screendump", path, emu::File::Mode::Create}.write(
        encodeImage(r.machine.display()->render(), fmt::format(".{}", format)));
    return {};
}

}  // namespace glassbox::frontend
