#pragma once

#include "emu/state_visitor.h"

namespace glassbox::emu {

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

    u32 network = 0, mask = 0, host = 0, nameServer = 0, firstLease = 0;
    bool isRestricted = false;
    bool hasIpv4 = true, hasIpv6 = true;
    std::string hostName, domainName, tftpFolder, bootFile;
    std::vector<Forward> forwards;

    void visitState(StateVisitor& v) {
        v("network", network)("mask", mask)("host", host)("nameServer", nameServer);
        v("firstLease", firstLease)("isRestricted", isRestricted)("hasIpv4", hasIpv4)("hasIpv6", hasIpv6);
        v("hostName", hostName)("domainName", domainName)("tftpFolder", tftpFolder)("bootFile", bootFile);
        v("forwards", forwards);
    }
};

}  // namespace glassbox::emu
