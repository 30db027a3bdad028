#include "emu/debug/maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "emu/bus/dma_limit.h"
#include "emu/processor/cpu.h"
#include "ir/page.h"

namespace glassbox::emu {

namespace {

constexpr u64 kMostWalks = 1 << 23;  // About a second's worth.
constexpr std::size_t kMostRanges = 1 << 17;

std::string sizeText(u64 bytes) {
    constexpr std::string_view kUnits = "KMGTPE";
    std::string unit;
    for (unsigned index = 0; bytes != 0 && bytes % 1024 == 0; bytes /= 1024) {
        unit = kUnits[index++];
    }
    return fmt::format("{}{}", bytes, unit);
}

std::string rightsText(PageView::Rights rights) {
    return {rights.reads ? 'r' : '-', rights.writes ? 'w' : '-', rights.executes ? 'x' : '-'};
}

std::string remarksOn(const PageView& view) {
    const std::string text =
        fmt::format("{}{}{}", view.isGlobal ? " global" : "", view.isUncached ? " uncached" : "",
                    view.faultsAtFirstUse ? " AF=0" : "");
    return text.empty() ? text : text.substr(1);
}

bool continues(const MappedRange& run, const MappedRange& page) {
    const auto traitsOf = [](const MappedRange& range) {
        const PageView& view = range.view;
        return std::tuple{view.physical.value_or(0) - range.first,
                          view.kernel,
                          view.user,
                          view.isGlobal,
                          view.isUncached,
                          view.faultsAtFirstUse};
    };
    return traitsOf(run) == traitsOf(page);
}

// What answers in some range of the bus.
struct Answer {
    const BusTarget* target;  // Null for RAM.
    u64 bias;                 // Added to an address, it gives the offset in RAM or in the target.

    bool operator==(const Answer&) const = default;
};

std::optional<Answer> answerAt(const Bus::View& view, u64 address) {
    for (const std::vector<Bus::Span>* spans : {&view.ram, &view.devices}) {
        for (const Bus::Span& span : *spans) {
            if (address - span.base < span.bytes) {
                return Answer{span.target, span.offset - span.base};
            }
        }
    }
    return std::nullopt;
}

std::string nameOf(const BusTarget& target) { return target.label().empty() ? "a device" : target.label(); }

std::string answerText(const Answer& answer, u64 address, const char* memory) {
    if (answer.target == nullptr) {
        return memory;
    }
    const u64 offset = address + answer.bias;
    return nameOf(*answer.target) + (offset == 0 || offset == address ? "" : fmt::format(" +{:#x}", offset));
}

struct BusRange {
    u64 first, end;
    std::optional<Answer> ofReads, ofWrites;

    std::string text() const {
        if (!ofReads) {
            return "writes go to " + answerText(ofWrites.value(), first, "RAM");
        }
        const std::string reads = answerText(*ofReads, first, ofReads == ofWrites ? "RAM" : "ROM");
        return !ofWrites || ofReads == ofWrites
                   ? reads
                   : reads + ", and writes go to " + answerText(*ofWrites, first, "RAM");
    }
};

std::vector<BusRange> rangesOf(const Bus& bus) {
    std::set<u64> edges;
    for (const Bus::View* view : {&bus.view(false), &bus.view(true)}) {
        for (const std::vector<Bus::Span>* spans : {&view->ram, &view->devices}) {
            for (const Bus::Span& span : *spans) {
                edges.insert({span.base, span.base + span.bytes});
            }
        }
    }
    std::vector<BusRange> ranges;
    for (const u64 edge : edges) {
        const BusRange next{edge, 0, answerAt(bus.view(false), edge), answerAt(bus.view(true), edge)};
        if (ranges.empty()) {
            ranges.push_back(next);
        } else if (ranges.back().ofReads != next.ofReads || ranges.back().ofWrites != next.ofWrites) {
            ranges.back().end = edge;
            ranges.push_back(next);
        }
    }
    std::erase_if(ranges, [](const BusRange& range) { return !range.ofReads && !range.ofWrites; });
    return ranges;
}

}  // namespace

std::optional<u64> forEachPage(const Inspector& inspector, u64 from,
                               const std::function<bool(u64 address, const PageView&)>& visit) {
    u64 address = from & ~ir::kPageOffsetMask;
    for (u64 walks = 0; walks < kMostWalks; ++walks) {
        const std::optional<PageView> page = inspector.pageAt(address);
        if (page && page->physical && !visit(address, *page)) {
            return address;
        }
        if (!page || page->last == UINT64_MAX) {
            return std::nullopt;
        }
        address = page->last + 1;
    }
    return address;
}

MappedRanges mappedRanges(const Inspector& inspector, u64 from,
                          const std::function<bool(const MappedRange& run, const MappedRange& page)>& joins) {
    MappedRanges found;
    std::vector<MappedRange>& ranges = found.ranges;
    found.rest = forEachPage(inspector, from, [&](u64 address, const PageView& view) {
        const MappedRange page{address, view};
        if (!ranges.empty() && ranges.back().view.last + 1 == address && joins(ranges.back(), page)) {
            ranges.back().view.last = view.last;
            return true;
        }
        const bool hasRoom = ranges.size() < kMostRanges;
        if (hasRoom) {
            ranges.push_back(page);
        }
        return hasRoom;
    });
    return found;
}

MappingTable mappingTable(const Inspector& inspector, u64 from) {
    Table table{"Mappings", {"virtual", "size", "physical", "kernel", "user"}};
    MappedRanges found = mappedRanges(inspector, from, continues);
    const bool isWide = !found.ranges.empty() && found.ranges.back().view.last > UINT32_MAX;
    for (const auto& [first, view] : found.ranges) {
        table.rows.push_back({fmt::format("{:0{}x}", first, isWide ? 16 : 8), sizeText(view.last - first + 1),
                              fmt::format("{:08x}", view.physical.value_or(0)), rightsText(view.kernel),
                              rightsText(view.user), remarksOn(view)});
    }
    if (!inspector.pageAt(from)) {
        table.note = "Paging is off, so each virtual address is its own physical address.";
    } else if (found.rest) {
        table.note = fmt::format("There is too much to list. It goes on at {:#x}.", *found.rest);
    } else if (found.ranges.empty()) {
        table.note = "Nothing is mapped.";
    }
    return {std::move(table), std::move(found)};
}

const ExceptionRecord* latestPageFault(const Cpu& cpu, std::optional<u64> address) {
    for (unsigned age = 0; age < cpu.exceptions().size(); ++age) {
        const ExceptionRecord& record = cpu.exceptions().at(age);
        if (cpu.inspector().isPageFault(record) &&
            (!address || (*address ^ record.address) < ir::kPageSize)) {
            return &record;
        }
    }
    return nullptr;
}

Table walkTable(const Cpu& cpu, u64 address) {
    const ExceptionRecord* fault = latestPageFault(cpu, address);
    if (fault == nullptr) {
        return cpu.inspector().pageWalk(address);
    }
    ExceptionRecord again = *fault;
    again.address = address;
    return cpu.inspector().culpritOf(again).value();
}

Table busTable(const Bus& bus) {
    Table table{"Physical memory", {"addresses", "size", "what answers"}};
    const std::vector<BusRange> ranges = rangesOf(bus);
    const auto isHigh = [](const BusRange& range) {
        return range.first < kDmaLimit && range.end - 1 > UINT32_MAX;
    };
    const int digits = std::ranges::any_of(ranges, isHigh) ? 10 : 8;
    for (const BusRange& range : ranges) {
        table.rows.push_back({fmt::format("{0:0{2}x}-{1:0{2}x}", range.first, range.end - 1, digits),
                              sizeText(range.end - range.first), range.text()});
    }
    return table;
}

Table portTable(const Ports& ports) {
    const std::vector<Ports::Window>& windows = ports.windows();
    const auto windowAt = [&](u32 port) {
        return std::ranges::find_if(windows,
                                    [&](const Ports::Window& each) { return port - each.base < each.count; });
    };
    Table table{"Ports", {"ports", "what answers"}};
    for (u32 first = 0, last = 0; first <= UINT16_MAX; first = ++last) {
        const auto window = windowAt(first);
        while (last < UINT16_MAX && windowAt(last + 1) == window) {
            ++last;
        }
        if (window != windows.end()) {
            table.rows.push_back({fmt::format("{:04x}-{:04x}", first, last), nameOf(*window->target)});
        }
    }
    table.note = table.rows.empty() ? "No device has ports." : "";
    return table;
}

}  // namespace glassbox::emu
