#include "ir/jit/jit.h"

#include <fmt/core.h>
#include <mutex>
#include <utility>

#include "ir/jit/host_stack.h"
#include "ir/jit/packer.h"
#include "ir/jit/region_compiler.h"
#include "ir/page.h"

namespace glassbox::ir {

struct Jit::Parts {
    Parts(const StateLayout& layout, std::size_t codeBytes, Meter* meter)
        : runtime(layout, codeBytes),
          compiler(runtime),
          packer(runtime),
          lane(meter != nullptr ? *meter : unreadMeter) {}

    std::optional<Compiled> add(auto makeCode) {
        const std::scoped_lock lock{adding};
        try {
            return isFull ? std::nullopt : std::optional{makeCode()};
        } catch (const jit::Full&) {
            isFull = true;
            return std::nullopt;
        }
    }

    jit::Runtime runtime;
    jit::RegionCompiler compiler;
    jit::Packer packer;
    std::mutex adding;
    Meter unreadMeter;
    jit::Lane lane;
    bool isFull = false;  // Shared constants and recipes may then be half made.
};

bool Jit::hostIsSupported() {
    // Every machine asks this first. asmjit does not guard its own first detection against threads.
    static const auto& host = asmjit::CpuInfo::host().features().x86();
    return host.hasAVX2() && host.hasBMI() && host.hasBMI2() && host.hasF16C() && host.hasFMA() &&
           host.hasLAHFSAHF() && host.hasLZCNT() && host.hasMOVBE() && host.hasPOPCNT() && host.hasSSE4_2();
}

Jit::Jit(const StateLayout& layout, std::size_t codeBytes, Meter* meter, bool hasLanes)
    : parts_(std::make_unique<Parts>(layout, codeBytes, meter)) {
    parts_->runtime.hasLanes = hasLanes;
}

Jit::~Jit() = default;

void Jit::setAlignment(unsigned alignmentLog2) { parts_->lane.alignmentLog2 = alignmentLog2; }

std::optional<Jit::Compiled> Jit::compile(const Region& region, std::optional<Origin> origin) {
    return parts_->add([&] { return parts_->compiler.compile(region, origin); });
}

std::optional<Jit::Compiled> Jit::compile(const Region& region, const Origin& origin, flat::Words& image) {
    return parts_->add([&] {
        parts_->packer.begin();
        Compiled compiled = parts_->compiler.compile(region, origin);
        if (!parts_->packer.pack(region, origin, compiled, image)) {
            image.clear();
        }
        return compiled;
    });
}

std::optional<Jit::Compiled> Jit::adopt(flat::Reader& image, const Origin& origin) {
    return parts_->add([&] { return parts_->packer.unpack(image, origin); });
}

std::string Jit::traits() const {
    std::string text = fmt::format("lanes={} c1={} host=", parts_->runtime.hasLanes, jit::hostOrderKeepsC1());
    for (auto feature = asmjit::CpuInfo::host().features().iterator(); feature.hasNext();) {
        text += fmt::format("{},", feature.next());
    }
    return text;
}

Jit::Result Jit::run(Context& context, u32 code, i64 reserve, i64 maxSteps) {
    return run(parts_->lane, context, code, reserve, maxSteps);
}

Jit::Result Jit::run(jit::Lane& lane, Context& context, u32 code, i64 reserve, i64 maxSteps) {
    const jit::Runtime& runtime = parts_->runtime;
    jit::Frame& frame = jit::frameOf(context);
    lane.sites = &runtime.sites;
    frame.lane = &lane;
    frame.reserve = std::max(reserve, context.budget - maxSteps);
    frame.link = jit::Runtime::kNoLink;
    frame.stackPlace = jit::StackPlace::State;
    // Another thread may link in the first code with floats at any moment.
    frame.usesMxcsr = runtime.hasLanes || runtime.sites.usesMxcsr;
    frame.jumpCache = runtime.jumpCache();
    frame.code = runtime.sites.code;
    frame.alignmentLog2 = lane.alignmentLog2;
    frame.codeTagMask = ~kPageOffsetMask | lowMask(lane.alignmentLog2);

    jit::prepareHostFloat(context, runtime.layout);
    const auto stop = static_cast<Stop>(runtime.enter(lane, context, code));
    jit::collectHostFloatFlags(context, runtime.layout);
    jit::moveStack(context, runtime.layout, jit::StackPlace::State);

    if (lane.failure) {
        std::rethrow_exception(std::exchange(lane.failure, nullptr));
    }
    return {stop, frame.link == jit::Runtime::kNoLink ? std::nullopt : std::optional{frame.link},
            lane.mayHaveStored};
}

bool Jit::link(Link link, u32 gate) {
    jit::Runtime& runtime = parts_->runtime;
    const jit::LinkSite& site = runtime.links[link];
    const u32 target = site.leavesPage ? gate + jit::Runtime::kModeCheckBytes : runtime.codeBehind(gate);
    if (site.jump + runtime.emitter.patched(site.jump) == target) {
        return false;
    }
    runtime.emitter.retarget(site.jump, target);
    return true;
}

void Jit::close(u32 gate) { parts_->runtime.closeGate(gate); }

void Jit::unlink(Link link) {
    const jit::LinkSite& site = parts_->runtime.links[link];
    parts_->runtime.emitter.retarget(site.jump, site.unlinked);
}

void Jit::clear() {
    parts_->runtime.clear();
    parts_->isFull = false;
}

std::size_t Jit::codeBytes() const { return parts_->runtime.emitter.bytesUsed(); }

std::size_t Jit::bytesHeld() const {
    const std::scoped_lock lock{parts_->adding};
    const jit::Runtime& runtime = parts_->runtime;
    return codeBytes() + runtime.sites.bytesHeld() + runtime.links.bytes();
}

}  // namespace glassbox::ir
