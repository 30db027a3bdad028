// Commands for the guest's keyboard, mouse and screen.

#include <fmt/core.h>

#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "frontend/base/property_list.h"
#include "frontend/base/screenshot.h"
#include "frontend/commands/handlers.h"
#include "frontend/commands/key_names.h"
#include "frontend/commands/shell.h"

namespace glassbox::frontend {

using emu::InputError, emu::quote, emu::trimmed;

namespace {

const emu::Key& findKey(const std::string& name) {
    return name.starts_with("0x") ? keyNumbered(std::strtoull(name.c_str(), nullptr, 0)) : keyNamed(name);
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
    r.shell.post(emu::channel::kKeyboard, strokesOf(r.argument));
    return {};
}

Reply moveMouse(const Request& r) {
    const std::vector<std::string> words = splitAtSpaces(r.argument);
    if (words.size() < 2 || words.size() > 3) {
        throw InputError("expected mouse_move RIGHT DOWN [WHEEL]");
    }
    const auto number = [&](std::size_t index) {
        return index < words.size() ? static_cast<i64>(r.debugger.evaluate(words[index])) : 0;
    };
    Pointer& pointer = r.shell.pointer();
    pointer.move(r.machine.inputs(), number(0), number(1));
    pointer.turnWheel(r.machine.inputs(), number(2));
    return {};
}

Reply setMouseButtons(const Request& r) {
    if (r.number() > Pointer::kAllButtons) {
        throw InputError("the buttons are 1 (left), 2 (right) and 4 (middle)");
    }
    r.shell.pointer().setButtons(r.machine.inputs(), static_cast<u8>(r.number()));
    return {};
}

Reply dumpScreen(const Request& r) {
    if (r.machine.display() == nullptr) {
        throw InputError("the machine has no screen");
    }
    constexpr std::string_view kFormatFlag = " -f ";
    const std::size_t flag = r.argument.rfind(kFormatFlag);
    const std::string path = fileNameIn(r.argument.substr(0, flag));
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
