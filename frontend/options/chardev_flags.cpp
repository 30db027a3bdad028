#include "frontend/options/chardev_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/host/file.h"
#include "frontend/base/property_list.h"
#include "frontend/base/qemu_names.h"

namespace glassbox::frontend {

using emu::InputError, emu::quote;
using Kind = emu::StreamSpec::Kind;

namespace {

constexpr std::string_view kSocketProperties = "server wait nowait nodelay telnet";

struct Backend {
    std::string_view name;
    Kind kind;
    std::string_view properties;
};
constexpr std::array kBackends{
    Backend{"file", Kind::File, "path append"},
    Backend{"msmouse", Kind::Null, ""},
    Backend{"null", Kind::Null, ""},
    Backend{"pipe", Kind::Pipe, "path"},
    Backend{"pty", Kind::Pty, ""},
    Backend{"socket", Kind::Client, "path host port fd"},
    Backend{"stdio", Kind::Stdio, "signal"},
    Backend{"testdev", Kind::Null, ""},
};

void configureSocket(const PropertyList& list, std::string_view address, Chardev& chardev) {
    const bool isServer = list.isOn("server") == true;
    chardev.stream.kind = isServer ? Kind::Server : Kind::Client;
    chardev.stream.endpoint = emu::Endpoint::parse(address);
    chardev.stream.isTelnet |= list.isOn("telnet") == true;
    chardev.awaitsCaller = isServer && list.isOn("wait") != false && list.isOn("nowait") != true;
}

}  // namespace

void ChardevList::add(std::string_view properties) {
    const PropertyList list{properties, "backend"};
    const auto* backend = std::ranges::find(kBackends, list.text("backend").value_or(""), &Backend::name);
    if (backend == kBackends.end()) {
        refuseIfQemus(QemuName::Chardev, list.text("backend").value_or(""));
        throw InputError("no such backend is implemented; see -chardev help");
    }
    const bool isSocket = backend->kind == Kind::Client;
    const bool hasPath = backend->kind == Kind::File || backend->kind == Kind::Pipe;
    list.allowOnly(
        fmt::format("backend id mux {} {}", backend->properties, isSocket ? kSocketProperties : ""));
    Chardev added{.stream = {.kind = backend->kind,
                             .path = hasPath ? list.required("path") : "",
                             .appends = list.isOn("append") == true,
                             .takesSignalKeys = list.isOn("signal") == false},
                  .id = list.required("id"),
                  .hasEscapes = list.isOn("mux") == true,
                  .isTestDevice = backend->name == "testdev",
                  .isMouse = backend->name == "msmouse"};
    if (isSocket && list.text("fd")) {
        if (list.isOn("server") == true) {
            throw InputError("fd= takes a socket that is connected, and not one that listens");
        }
        configureSocket(list, fmt::format("unix:/dev/fd/{}", list.required("fd")), added);
    } else if (isSocket) {
        configureSocket(list,
                        list.text("path")
                            ? "unix:" + list.required("path")
                            : fmt::format("tcp:{}:{}", list.text("host").value_or(""), list.required("port")),
                        added);
    }
    if (!chardevs_.emplace(added.id, added).second) {
        throw InputError("there is a chardev with that id already");
    }
}

const Chardev& ChardevList::find(const std::string& id) const {
    const auto found = chardevs_.find(id);
    if (found == chardevs_.end()) {
        throw InputError(fmt::format("no -chardev has the id {}", quote(id)));
    }
    return found->second;
}

const Chardev& ChardevList::findStream(const std::string& id) const {
    if (find(id).isTestDevice) {
        throw InputError(fmt::format("the testdev chardev {} can serve only virtconsole", quote(id)));
    }
    if (find(id).isMouse) {
        throw InputError(fmt::format("the msmouse chardev {} can serve only isa-serial", quote(id)));
    }
    return find(id);
}

void ChardevList::resolve(Chardev& chardev) const {
    if (!chardev.id.empty()) {
        const bool hasEscapes = chardev.hasEscapes;
        chardev = findStream(chardev.id);
        chardev.hasEscapes |= hasEscapes;
    }
}

void ChardevList::printBackends() {
    for (const Backend& backend : kBackends) {
        fmt::print("{}\n", backend.name);
    }
}

Chardev parseChardev(std::string_view text) {
    const auto drop = [&text](std::string_view prefix) {
        const bool hasPrefix = text.starts_with(prefix);
        text.remove_prefix(hasPrefix ? prefix.size() : 0);
        return hasPrefix;
    };
    Chardev chardev{.hasEscapes = drop("mon:")};
    emu::StreamSpec& stream = chardev.stream;
    stream.isTelnet = drop("telnet:");
    if (stream.isTelnet || text.starts_with("tcp:") || text.starts_with("unix:")) {
        const PropertyList list{text, "address"};
        list.allowOnly(fmt::format("address {}", kSocketProperties));
        configureSocket(list, (stream.isTelnet ? "tcp:" : "") + list.required("address"), chardev);
    } else if (text == "stdio" || text == "pty") {
        stream = {.kind = text == "pty" ? Kind::Pty : Kind::Stdio, .takesSignalKeys = chardev.hasEscapes};
    } else if (drop("file:")) {
        stream = {Kind::File, std::string(text)};
    } else if (drop("pipe:")) {
        stream = {Kind::Pipe, std::string(text)};
    } else if (drop("chardev:") && !text.empty()) {
        chardev.id = text;
    } else if (text == "msmouse") {
        throw InputError("a mouse needs -chardev msmouse,id=NAME and -device isa-serial,chardev=NAME");
    } else if (text != "null" && text != "none") {
        if (const std::string_view backend =
                text.starts_with("/dev/") ? "serial" : text.substr(0, text.find(':'));
            std::ranges::count(kBackends, backend, &Backend::name) == 0) {
            refuseIfQemus(QemuName::Chardev, backend);
        }
        throw InputError(
            "expected stdio, mon:stdio, file:PATH, pipe:PATH, pty, tcp:[HOST]:PORT, telnet:[HOST]:PORT, "
            "unix:PATH, chardev:ID, null or none");
    }
    return chardev;
}

emu::Endpoint parseGdbAddress(std::string_view text) {
    constexpr std::array<std::string_view, 4> kTrueAnyway{"server", "server=on", "nowait", "wait=off"};
    const std::vector<Property> items = parseProperties(text, "");
    for (const Property& item : std::span{items}.subspan(1)) {
        if (std::ranges::count(kTrueAnyway, item.text()) == 0) {
            item.refuse();
        }
    }
    return emu::Endpoint::parse(items[0].text());
}

}  // namespace glassbox::frontend
