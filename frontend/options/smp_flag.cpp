#include "frontend/options/smp_flag.h"

#include <fmt/core.h>

namespace glassbox::frontend {

using emu::InputError;

// As in QEMU, what is left out follows from the rest, and cores are preferred to sockets. CPUs that maxcpus=
// leaves room for are never plugged in.
void setCpus(RunRequest& request, std::string_view text) {
    constexpr u32 kMostOfALevel = 1024;  // Their product then fits.
    const PropertyList list{text, "cpus"};
    list.allowOnly("cpus maxcpus sockets dies clusters cores threads");
    list.choice("dies", "1");
    const auto given = [&](std::string_view key) -> std::optional<u64> {
        const std::optional<u32> number = list.number(key);
        if (number == 0U || number > kMostOfALevel) {
            throw InputError(fmt::format("a machine has from 1 to {} CPUs", devices::kMostCpus));
        }
        return number;
    };
    const u64 clusters = given("clusters").value_or(1);
    const u64 least =
        given("sockets").value_or(1) * clusters * given("cores").value_or(1) * given("threads").value_or(1);
    const u64 count = given("cpus").value_or(given("maxcpus").value_or(least));
    const u64 room = given("maxcpus").value_or(count);
    const u64 missing = (room + least - 1) / least;
    const u64 cores = given("cores").value_or(missing);
    const bool hasSocketsAndCores = given("sockets") && given("cores");
    const u64 threads = given("threads").value_or(hasSocketsAndCores ? missing : 1);
    if (count > devices::kMostCpus) {
        throw InputError(fmt::format("a machine has from 1 to {} CPUs", devices::kMostCpus));
    }
    const u64 places = hasSocketsAndCores && given("threads") ? std::min(least, room) : room;
    if (places < count) {
        throw InputError(fmt::format("there is room for only {} of its {} CPUs", places, count));
    }
    if (clusters > 1) {
        request.demands.emplace_back("virt", "-smp clusters=");
    }
    request.config.cpuCount = count;
    // A level need be no wider than the CPUs that are there.
    const auto fitted = [](u64 width, u64 most) { return static_cast<u32>(std::min(width, most)); };
    emu::Topology& topology = request.config.topology;
    topology.threads = fitted(threads, count);
    topology.cores = fitted(cores, (count + topology.threads - 1) / topology.threads);
    topology.clusters = fitted(clusters, count);
}

}  // namespace glassbox::frontend
