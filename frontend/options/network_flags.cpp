#include "frontend/options/network_flags.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "emu/host/file.h"
#include "emu/host/paths.h"
#include "frontend/options/wire_flags.h"

namespace glassbox::frontend {

using emu::InputError, emu::NetworkSpec, emu::quote;

namespace {

constexpr std::string_view kUserProperties =
    "type id restrict hostfwd guestfwd net host dns dhcpstart hostname domainname ipv4 ipv6 tftp bootfile";
constexpr u32 kLeaseCount = 16;

u32 parseAddress(const std::string& text) {
    in_addr address{};
    if (inet_pton(AF_INET, text.c_str(), &address) != 1) {
        throw InputError(fmt::format("{} is not an address such as 10.0.2.15", quote(text)));
    }
    return ntohl(address.s_addr);
}

std::string dotted(u32 address) {
    return fmt::format("{}.{}.{}.{}", address >> 24, u8(address >> 16), u8(address >> 8), u8(address));
}

// ADDRESS/BITS or ADDRESS/MASK
void parseNetwork(const std::string& text, NetworkSpec& spec) {
    const std::size_t slash = text.find('/');
    const std::string size = slash == std::string::npos ? "24" : text.substr(slash + 1);
    unsigned bits = 0;
    spec.mask = scans(size, "%2u%n", &bits) ? ~lowMask(32 - std::min(bits, 32U)) : parseAddress(size);
    if (std::countl_one(spec.mask) < 4 || std::countr_zero(spec.mask) < 5 ||
        std::countl_one(spec.mask) != std::popcount(spec.mask)) {
        throw InputError("net= needs a prefix of 4 to 27 bits");
    }
    spec.network = parseAddress(text.substr(0, slash)) & spec.mask;
}

NetworkSpec::Forward parseForward(const std::string& text, u32 usualGuest) {
    std::vector<std::string> parts{""};
    std::string separators;
    for (const char letter : text) {
        if (letter == ':' || letter == '-') {
            separators += letter;
            parts.emplace_back();
        } else {
            parts.back() += letter;
        }
    }
    unsigned hostPort = 0, guestPort = 0;
    if (separators != "::-:" || !(parts[0].empty() || parts[0] == "tcp" || parts[0] == "udp") ||
        !scans(parts[2], "%5u%n", &hostPort) || !scans(parts[4], "%5u%n", &guestPort) ||
        std::max(hostPort, guestPort) > UINT16_MAX || guestPort == 0) {
        throw InputError("expected hostfwd=[tcp|udp]:[HOST]:PORT-[GUEST]:PORT");
    }
    return {.isUdp = parts[0] == "udp",
            .hostAddress = parts[1].empty() ? INADDR_LOOPBACK : parseAddress(parts[1]),
            .guestAddress = parts[3].empty() ? usualGuest : parseAddress(parts[3]),
            .hostPort = static_cast<u16>(hostPort),
            .guestPort = static_cast<u16>(guestPort)};
}

// Its stream is known once the chardevs are.
NetworkSpec::Service parseService(const std::string& text, const NetworkSpec& network) {
    const std::size_t first = text.find(':'), second = text.find(':', first + 1), dash = text.find('-');
    unsigned port = 0;
    if (dash == std::string::npos || second > dash || dash + 1 == text.size() ||
        !(first == 0 || text.starts_with("tcp:")) ||
        !scans(text.substr(second + 1, dash - second - 1), "%5u%n", &port) || port - 1 >= UINT16_MAX) {
        throw InputError(
            "expected guestfwd=[tcp]:[ADDRESS]:PORT-TARGET, with a chardev or cmd:COMMAND as the target");
    }
    const std::string given = text.substr(first + 1, second - first - 1), target = text.substr(dash + 1);
    const u32 address = given.empty() ? network.network | (0x204 & ~network.mask) : parseAddress(given);
    if ((address & network.mask) != network.network || address == network.host ||
        address == network.nameServer) {
        throw InputError("guestfwd= needs an address in the network, other than those of host= and dns=");
    }
    const bool isCommand = target.starts_with("cmd:") && target != "cmd:";
    if (!isCommand) {
        parseChardev(target);
    }
    return {address, static_cast<u16>(port), target, isCommand ? target.substr(4) : ""};
}

NetworkSpec parseUserNetwork(const PropertyList& list) {
    NetworkSpec spec;
    parseNetwork(list.text("net").value_or("10.0.2.0"), spec);
    spec.isRestricted = list.isOn("restrict") == true;
    const auto addressOf = [&](std::string_view key, u32 usualEnd, bool mayLieOutside = false) {
        const std::optional<std::string> text = list.text(key);
        const u32 address = text ? parseAddress(*text) : spec.network | (usualEnd & ~spec.mask);
        if ((address & spec.mask) != spec.network && !mayLieOutside) {
            throw InputError(fmt::format("{}= lies outside the network", key));
        }
        return address;
    };
    spec.host = addressOf("host", 0x202);
    spec.nameServer = addressOf("dns", 0x203, !spec.isRestricted);
    spec.firstLease = addressOf("dhcpstart", 0x20f);
    if (spec.host == spec.nameServer || spec.host - spec.firstLease < kLeaseCount ||
        spec.nameServer - spec.firstLease < kLeaseCount) {
        throw InputError("host=, dns= and the 16 addresses from dhcpstart= must all differ");
    }
    // As in QEMU, asking for one alone switches the other off.
    spec.hasIpv4 = list.isOn("ipv4").value_or(list.isOn("ipv6") != true);
    spec.hasIpv6 = list.isOn("ipv6").value_or(list.isOn("ipv4") != true);
    spec.hostName = list.text("hostname").value_or("");
    spec.domainName = list.text("domainname").value_or("");
    spec.tftpFolder = list.text("tftp").value_or("");
    spec.bootFile = list.text("bootfile").value_or("");
    for (const std::string& rule : list.all("hostfwd")) {
        spec.forwards.push_back(parseForward(rule, spec.firstLease));
    }
    for (const std::string& rule : list.all("guestfwd")) {
        spec.services.push_back(parseService(rule, spec));
    }
    return spec;
}

// A wire has a user network's settings too, which serve when a restored machine is cut off from it.
NetworkSpec parseNetworkOfAnyType(const PropertyList& list, std::string_view otherKeys) {
    if (list.text("type").value_or("user") == "user") {
        list.allowOnly(fmt::format("{} {}", kUserProperties, otherKeys));
        return parseUserNetwork(list);
    }
    NetworkSpec spec = parseUserNetwork(PropertyList{"user", "type"});
    spec.wire = parseWire(list, otherKeys);
    return spec;
}

void resolveStreams(NetworkSpec& spec, const ChardevList& chardevs) {
    for (NetworkSpec::Service& service : spec.services) {
        if (service.command.empty()) {
            Chardev chardev = parseChardev(service.target);
            chardevs.resolve(chardev);
            service.stream = chardev.stream;
        }
    }
}

std::string usualCardOf(const devices::Board& board) {
    if (board.family != "pc") {
        return "virtio-net-pci";
    }
    return board.name == "q35" ? "e1000e" : board.name == "isapc" ? "ne2k_isa" : "e1000";
}

}  // namespace

std::vector<Flag> NetworkList::flags() {
    const auto with = [this](void (NetworkList::*add)(std::string_view)) {
        return [this, add](std::string_view text) {
            isMentioned_ = true;
            (this->*add)(text);
        };
    };
    return {
        {"-nic", "TYPE|none,...", "a card and its network; model=, mac=, and what -netdev takes",
         with(&NetworkList::addNic)},
        {"-netdev", "TYPE,id=NAME,...", "a network for a -device to name: user, socket, stream, dgram or tap",
         with(&NetworkList::addNetdev)},
        {"-net", "nic|TYPE|none,...", "one card and one network, which are joined",
         with(&NetworkList::addNet)},
    };
}

void NetworkList::addNetwork(const std::string& id, const PropertyList& list, std::string_view otherKeys) {
    if (std::ranges::count(ids_, id) != 0 || list.text("id").value_or("").starts_with('#')) {
        throw InputError(fmt::format("the id {} is taken", quote(id)));
    }
    if (ids_.size() == emu::kMostNetworks) {
        throw InputError(fmt::format("a machine has at most {} networks", emu::kMostNetworks));
    }
    specs_.push_back(parseNetworkOfAnyType(list, otherKeys));
    ids_.push_back(id);
}

void NetworkList::addCard(const PropertyList& list, std::string_view macKey, const std::string& network) {
    Card card{list.text("model").value_or("")};
    card.model = card.model == "virtio" ? "virtio-net-pci" : card.model;
    if (!card.model.empty() && !findDeviceName(card.model).model->isCard()) {
        throw InputError(fmt::format("{} is not a network card", quote(card.model)));
    }
    if (const std::optional<std::string> mac = list.text(macKey)) {
        card.properties += ",mac=" + escapeCommas(*mac);
    }
    card.isDescribed = !(card.model + card.properties).empty();
    card.properties += network.empty() ? "" : ",netdev=" + escapeCommas(network);
    cards_.push_back(card);
}

void NetworkList::addNetdev(std::string_view text) {
    const PropertyList list{text, "type"};
    list.required("type");
    addNetwork(list.required("id"), list);
}

void NetworkList::addNic(std::string_view text) {
    const PropertyList list{text, "type"};
    if (list.text("type") == "none") {
        return list.allowOnly("type");
    }
    addNetwork(list.text("id").value_or(fmt::format("#nic{}", ids_.size())), list, "model mac");
    addCard(list, "mac", ids_.back());
}

void NetworkList::addNet(std::string_view text) {
    const PropertyList list{text, "type"};
    const std::string type = list.required("type");
    const bool isNetwork = type != "nic" && type != "none";
    const bool isOnHub = isNetwork || (type == "nic" && !list.text("netdev"));
    if (isOnHub && (isNetwork ? hubNetwork_.has_value() : hubCard_.has_value())) {
        throw InputError("there can be only one; use -nic for more");
    }
    if (isNetwork) {
        addNetwork(hubNetwork_.emplace(list.text("id").value_or("#hub")), list);
    } else if (type == "nic") {
        list.allowOnly("type model macaddr netdev");
        hubCard_ = isOnHub ? cards_.size() : hubCard_;
        addCard(list, "macaddr", list.text("netdev").value_or(""));
    } else {
        list.allowOnly("type");
    }
}

void NetworkList::finish(RunOptions& options, DeviceList& devices, bool wantsDefault) {
    if (wantsDefault && !isMentioned_) {
        const PropertyList usual{"user", "type"};
        addNetwork(std::string(kDefaultId), usual);
        specs_.back().fence = NetworkSpec::Fence::Loopback;
        addCard(usual, "mac", ids_.back());
    }
    if (hubCard_ && hubNetwork_) {
        cards_[*hubCard_].properties += ",netdev=" + escapeCommas(*hubNetwork_);
    }
    for (const std::string& id : ids_) {
        options.config.networks.push_back({id});
    }
    for (NetworkSpec& spec : specs_) {
        resolveStreams(spec, devices.chardevs());
    }
    options.networks = specs_;
    const std::string usualModel = usualCardOf(*options.board);
    for (const Card& card : cards_) {
        if (card.isDescribed || !options.source) {
            devices.addBuiltIn((card.model.empty() ? usualModel : card.model) + card.properties);
        }
    }
}

std::string flagFor(const NetworkSpec& spec, const std::string& id) {
    const NetworkSpec usual = parseUserNetwork(PropertyList{"user", "type"});
    const bool hasId = !id.starts_with('#');
    std::string text =
        (spec.wire ? spec.wire->properties : "user") + (hasId ? ",id=" + escapeCommas(id) : "");
    const auto add = [&](bool isNeeded, std::string_view key, const std::string& value) {
        text += isNeeded ? fmt::format(",{}={}", key, escapeCommas(value)) : "";
    };
    add(spec.network != usual.network || spec.mask != usual.mask, "net",
        fmt::format("{}/{}", dotted(spec.network), std::popcount(spec.mask)));
    add(spec.host != usual.host, "host", dotted(spec.host));
    add(spec.nameServer != usual.nameServer, "dns", dotted(spec.nameServer));
    add(spec.firstLease != usual.firstLease, "dhcpstart", dotted(spec.firstLease));
    add(spec.isRestricted, "restrict", "on");
    add(!spec.hasIpv4, "ipv4", "off");
    add(!spec.hasIpv6, "ipv6", "off");
    add(!spec.hostName.empty(), "hostname", spec.hostName);
    add(!spec.domainName.empty(), "domainname", spec.domainName);
    add(!spec.tftpFolder.empty(), "tftp", spec.tftpFolder);
    add(!spec.bootFile.empty(), "bootfile", spec.bootFile);
    for (const NetworkSpec::Forward& rule : spec.forwards) {
        add(true, "hostfwd",
            fmt::format("{}:{}:{}-{}:{}", rule.isUdp ? "udp" : "tcp", dotted(rule.hostAddress), rule.hostPort,
                        dotted(rule.guestAddress), rule.guestPort));
    }
    for (const NetworkSpec::Service& rule : spec.services) {
        add(true, "guestfwd", fmt::format("tcp:{}:{}-{}", dotted(rule.address), rule.port, rule.target));
    }
    return fmt::format("{} {}", hasId ? "-netdev" : "-nic", emu::shellWord(text));
}

}  // namespace glassbox::frontend
