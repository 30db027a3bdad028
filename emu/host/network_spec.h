#pragma once

#include <array>

#include "emu/base/state_visitor.h"
#include "emu/host/char_stream.h"

namespace glassbox::emu {

// Every user network has fec0::/64. The others are the last bytes of addresses in it.
inline constexpr std::array<u8, 16> kIpv6Network{0xfe, 0xc0};
inline constexpr u8 kIpv6Router = 2, kIpv6NameServer = 3;

// What the user asks of a network that passes frames on as they are. A saved file holds only the words, since
// only a flag can open such a network.
struct WireSpec {
    enum class Kind : u8 { Client, Server, Datagrams, Tap };

    Kind kind = Kind::Client;
    Endpoint local, remote;
    std::optional<int> descriptor;                // One that is open already, in place of all else.
    std::string interface, upScript, downScript;  // Of a tap. Each may be empty.
    std::string properties;                       // As -netdev takes them.

    void visitState(StateVisitor& v) { v("properties", properties); }
};

// What the user asks of a network. Addresses are numbers, with the first byte highest.
struct NetworkSpec {
    struct Forward {
        bool isUdp = false;
        u32 hostAddress = 0, guestAddress = 0;
        u16 hostPort = 0, guestPort = 0;

        void visitState(StateVisitor& v) {
            v("isUdp", isUdp)("hostAddress", hostAddress)("hostPort", hostPort);
            v("guestAddress", guestAddress)("guestPort", guestPort);
        }
    };

    // A TCP service inside the network. Each connection runs the command, or if there is none joins the
    // stream.
    struct Service {
        u32 address = 0;
        u16 port = 0;
        std::string target;  // As guestfwd= spells it. A saved file holds neither of the two below.
        std::string command;
        StreamSpec stream;

        void visitState(StateVisitor& v) { v("address", address)("port", port)("target", target); }
    };

    // What is closed to a network that the user has not asked for.
    enum class Fence : u8 { None, Loopback, Everything };

    u32 network = 0, mask = 0, host = 0, nameServer = 0, firstLease = 0;
    bool isRestricted = false;
    bool hasIpv4 = true, hasIpv6 = true;
    std::string hostName, domainName, tftpFolder, bootFile;
    std::vector<Forward> forwards;
    std::vector<Service> services;
    std::optional<WireSpec> wire;  // With none, it is a user network.
    Fence fence = Fence::None;     // It is this run's alone.

    bool opensAnything() const {
        return !isRestricted || !forwards.empty() || !tftpFolder.empty() || !services.empty() || wire;
    }
    void visitState(StateVisitor& v) {
        v("network", network)("mask", mask)("host", host)("nameServer", nameServer);
        v("firstLease", firstLease)("isRestricted", isRestricted)("hasIpv4", hasIpv4)("hasIpv6", hasIpv6);
        v("hostName", hostName)("domainName", domainName)("tftpFolder", tftpFolder)("bootFile", bootFile);
        v("forwards", forwards)("services", services)("wire", wire);
    }
};

}  // namespace glassbox::emu
