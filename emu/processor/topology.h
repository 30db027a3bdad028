#pragma once

#include <bit>

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

// How a machine's CPUs are grouped, as the guest is told. CPUs are counted by thread first, and by socket
// last.
struct Topology {
    struct Place {
        u32 socket, cluster, core, thread;
    };

    u32 cpusPerSocket() const { return threads * cores * clusters; }
    Place placeOf(u32 cpu) const {
        return {cpu / cpusPerSocket(), cpu / (threads * cores) % clusters, cpu / threads % cores,
                cpu % threads};
    }

    // Intel SDM vol. 3, 9.9.1: each level has a field of whole bits in an APIC ID. A PC has no clusters.
    unsigned threadBits() const { return std::bit_width(threads - 1); }
    unsigned coreBits() const { return std::bit_width(cores - 1); }
    u32 apicIdOf(u32 cpu) const {
        const Place place = placeOf(cpu);
        return (place.socket << coreBits() | place.core) << threadBits() | place.thread;
    }

    void visitState(StateVisitor& v) { v("threads", threads)("cores", cores)("clusters", clusters); }

    // Of each in the next.
    u32 threads = 1, cores = 1, clusters = 1;
};

}  // namespace glassbox::emu
