#include "ir/text/module.h"

#include <fmt/format.h>

#include <set>

#include "ir/printer.h"
#include "ir/text/region_parser.h"

namespace glassbox::ir::text {

namespace {

// Which parts of a guest to declare.
struct Declared {
    SlotSet slots;
    std::set<u16> arrays;
    std::map<std::string_view, const Helper*> helpers;

    void addUses(const Region& region, const Inst& inst) {
        const Attribute attribute = info(inst.op).attribute;
        if (attribute == Attribute::Slot || (attribute == Attribute::Mirror && inst.aux != kNoSlot)) {
            slots.add(inst.aux);
        } else if (attribute == Attribute::Array) {
            arrays.insert(inst.aux);
        } else if (attribute == Attribute::Command) {
            arrays.insert(region.layout->floatStack.value_or(0));
        } else if (attribute == Attribute::Helper) {
            helpers.emplace(region.helpers[inst.aux]->name, region.helpers[inst.aux]);
        } else if (info(inst.op).has(kRaises) && region.layout->floatFlags != kNoSlot) {
            slots.add(region.layout->floatFlags);
        }
    }

    std::string effect(const StateLayout& layout, std::string_view verb, SlotSet touched) const {
        if (touched == SlotSet::all()) {
            return fmt::format(" {}(*)", verb);
        }
        std::vector<std::string_view> names;
        for (const SlotId slot : (touched & slots)) {
            names.push_back(layout.slots[slot].name);
        }
        return names.empty() ? "" : fmt::format(" {}({})", verb, fmt::join(names, ", "));
    }

    std::string text(const StateLayout& layout) const {
        std::string lines;
        for (const SlotId id : slots) {
            const std::string_view floatRole =
                layout.reportsSubnormal ? " floatflags subnormal" : " floatflags";
            const std::string_view role =
                layout.conditionFlags.has(id) ? " flag" : (id == layout.floatFlags ? floatRole : "");
            lines +=
                fmt::format("slot {}: {}{}\n", layout.slots[id].name, layout.slots[id].type.name(), role);
        }
        for (const u16 id : arrays) {
            const StateArray& array = layout.arrays[id];
            lines += fmt::format("array {}[{}]: {}{}\n", array.name, array.count, array.type.name(),
                                 id == layout.floatStack ? " floatstack" : "");
        }
        for (const auto& [name, helper] : helpers) {
            lines += fmt::format("helper {}{}{}{}\n", name, effect(layout, "reads", helper->reads),
                                 effect(layout, "writes", helper->writes), helper->mayFault ? " faults" : "");
        }
        return lines;
    }
};

}  // namespace

Module parse(std::string_view text) {
    Module module;
    Tokens tokens{text};
    const Declarations declarations{tokens, module};
    Scope<bool> regionNames{"region"};
    do {
        if (const Token keyword = tokens.take(); keyword.text != "region") {
            keyword.fail(fmt::format(
                "expected {}, found {}",
                module.regions.empty() ? "'slot', 'array', 'helper' or 'region'" : "another 'region'",
                keyword.quoted()));
        }
        const Token name = tokens.expect(Token::Kind::Word, "a name for the region");
        regionNames.define(name, true);
        NamedRegion& named = module.regions.emplace_back();
        named.region.reset(*module.layout);
        RegionParser{tokens, declarations, named}.read(name);
    } while (!tokens.sees(Token::Kind::End));
    return module;
}

std::string print(const Module& module) {
    Declared all;
    for (std::size_t slot = 0; slot < module.layout->slots.size(); ++slot) {
        all.slots.add(slot);
    }
    for (std::size_t array = 0; array < module.layout->arrays.size(); ++array) {
        all.arrays.insert(array);
    }
    for (const Helper& helper : module.helpers) {
        all.helpers.emplace(helper.name, &helper);
    }
    std::string text = all.text(*module.layout);
    for (const NamedRegion& named : module.regions) {
        text.append(text.empty() ? "" : "\n").append(ir::print(named.region, named.names));
    }
    return text;
}

std::string declarationsFor(std::span<const NamedRegion> regions) {
    Declared used;
    for (const NamedRegion& named : regions) {
        for (const Inst& inst : named.region.insts) {
            used.addUses(named.region, inst);
        }
        for (const StateEntry& entry : named.region.stateEntries) {
            used.slots.add(entry.slot);
        }
    }
    return used.text(*regions.front().region.layout);
}

}  // namespace glassbox::ir::text
