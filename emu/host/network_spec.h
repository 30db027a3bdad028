#pragma once

#include <array>

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

// Every user network has fec0::/64. The others are the last bytes of addresses in it.
inline constexpr std::array<u8, 16> kIpv6Network{0xfe, 0xc0};
inline constexpr u8 kIpv6Router = 2, kIpv6NameServer = 3;

// What the user asks of a user network. Addresses are numbers, with the first byte highest.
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

    // What is closed to a network that the user has not asked for.
    enum class Fence : u8 { None, Loopback, Everything };

    u32 network = 0, mask = 0, host = 0, nameServer = 0, firstLease = 0;
    bool isRestricted = false;
    bool hasIpv4 = true, hasIpv6 = true;
    std::string hostName, domainName, tftpFolder, bootFile;
    std::vector<Forward> forwards;
    Fence fence = Fence::None;  // It is this run's alone.

    bool opensAnything() const { return !isRestricted || !forwards.empty() || !tftpFolder.empty(); }
    void visitState(StateVisitor& v) {
        v("network", network)("mask", mask)("host", host)("nameServer", nameServer);
        v("firstLease", firstLease)("isRestricted", isRestricted)("hasIpv4", hasIpv4)("hasIpv6", hasIpv6);
        v("hostName", hostName)("domainName", domainName)("tftpFolder", tftpFolder)("bootFile", bootFile);
        v("forwards", forwards);
    }
};

}  // namespace glassbox::emu
