#include "frontend/options/wire_flags.h"

#include <fmt/core.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>

#include "frontend/base/qemu_names.h"

namespace glassbox::frontend {

namespace {

using emu::Endpoint, emu::InputError, emu::WireSpec;
using Kind = WireSpec::Kind;

Endpoint parseHostAndPort(const std::string& text) {
    try {
        return Endpoint::parse("tcp:" + text);
    } catch (const InputError&) {
        throw InputError(fmt::format("expected [HOST]:PORT, and not {}", emu::quote(text)));
    }
}

int parseDescriptor(const std::string& text) {
    const u64 number = parseCount(text);
    if (number <= STDERR_FILENO || number > INT32_MAX) {
        throw InputError("expected a file descriptor above 2");
    }
    return static_cast<int>(number);
}

WireSpec parseSocket(const PropertyList& list) {
    constexpr std::array kWays{"listen", "connect", "udp", "mcast", "fd"};
    if (std::ranges::count_if(kWays, [&](const char* key) { return list.text(key).has_value(); }) != 1) {
        throw InputError("expected one of listen=, connect=, udp=, mcast= and fd=");
    }
    const std::optional<std::string> local = list.text("localaddr");
    if (const auto peer = list.text("udp")) {
        return {Kind::Datagrams, parseHostAndPort(list.required("localaddr")), parseHostAndPort(*peer)};
    }
    if (const auto group = list.text("mcast")) {
        return {Kind::Datagrams, local ? parseHostAndPort(*local + ":0") : Endpoint{},
                parseHostAndPort(*group)};
    }
    if (local) {
        throw InputError("localaddr= is only for udp= and mcast=");
    }
    if (const auto address = list.text("listen")) {
        return {Kind::Server, parseHostAndPort(*address)};
    }
    if (const auto address = list.text("connect")) {
        return {Kind::Client, {}, parseHostAndPort(*address)};
    }
    return {.descriptor = parseDescriptor(list.required("fd"))};
}

// PREFIX.type=inet, unix or fd, and what goes with it.
void parseAddress(const PropertyList& list, const std::string& prefix, Endpoint& endpoint, WireSpec& spec) {
    list.required(prefix + ".type");
    switch (list.choice(prefix + ".type", "inet unix fd").value_or(0)) {
        case 0:
            endpoint = parseHostAndPort(list.text(prefix + ".host").value_or("") + ":" +
                                        list.required(prefix + ".port"));
            break;
        case 1: endpoint = Endpoint::parse("unix:" + list.required(prefix + ".path")); break;
        default: spec.descriptor = parseDescriptor(list.required(prefix + ".str"));
    }
}

WireSpec parseStream(const PropertyList& list) {
    WireSpec spec{list.isOn("server") == true ? Kind::Server : Kind::Client};
    parseAddress(list, "addr", spec.kind == Kind::Server ? spec.local : spec.remote, spec);
    if (spec.descriptor && spec.kind == Kind::Server) {
        throw InputError("a file descriptor must be of a socket that is connected");
    }
    return spec;
}

WireSpec parseDatagrams(const PropertyList& list) {
    WireSpec spec{Kind::Datagrams};
    if (list.text("local.type")) {
        parseAddress(list, "local", spec.local, spec);
    }
    if (!spec.descriptor) {
        parseAddress(list, "remote", spec.remote, spec);
    }
    return spec;
}

// The usual script is run only if the host has it.
std::string parseScript(const PropertyList& list, std::string_view key, const char* usual) {
    const std::string path = list.text(key).value_or(access(usual, X_OK) == 0 ? usual : "no");
    return path == "no" ? "" : path;
}

// Whether the host's kernel helps makes no difference to the guest.
WireSpec parseTap(const PropertyList& list) {
    list.isOn("vhost");
    list.choice("vnet_hdr", "off");
    if (const std::optional<std::string> descriptor = list.text("fd")) {
        return {.kind = Kind::Tap, .descriptor = parseDescriptor(*descriptor)};
    }
    const std::string interface = list.text("ifname").value_or("");
    if (interface.size() >= IFNAMSIZ) {
        throw InputError(fmt::format("the name of an interface has at most {} bytes", IFNAMSIZ - 1));
    }
    return {.kind = Kind::Tap,
            .interface = interface,
            .upScript = parseScript(list, "script", "/etc/qemu-ifup"),
            .downScript = parseScript(list, "downscript", "/etc/qemu-ifdown")};
}

struct WireType {
    std::string_view name, keys;
    WireSpec (*parse)(const PropertyList& list);
};
constexpr std::array kTypes{
    WireType{"socket", "listen connect udp mcast localaddr fd", parseSocket},
    WireType{"stream", "server addr.type addr.host addr.port addr.path addr.str", parseStream},
    WireType{"dgram",
             "local.type local.host local.port local.path local.str remote.type remote.host remote.port "
             "remote.path",
             parseDatagrams},
    WireType{"tap", "ifname fd script downscript vhost vnet_hdr", parseTap},
};

}  // namespace

WireSpec parseWire(const PropertyList& list, std::string_view otherKeys) {
    const std::string name = list.required("type");
    const auto* type = std::ranges::find(kTypes, name, &WireType::name);
    if (type == kTypes.end()) {
        refuseIfQemus(QemuName::Network, name);
        throw InputError("expected a network of the type user, socket, stream, dgram or tap");
    }
    list.allowOnly(fmt::format("type id {} {}", type->keys, otherKeys));
    WireSpec spec = type->parse(list);
    spec.properties = name;
    for (const std::string& key : splitAtSpaces(type->keys)) {
        if (const std::optional<std::string> value = list.text(key)) {
            spec.properties += fmt::format(",{}={}", key, escapeCommas(*value));
        }
    }
    return spec;
}

}  // namespace glassbox::frontend
