#include "ir/text/declarations.h"

#include <fmt/format.h>

#include "ir/float_stack.h"

namespace glassbox::ir::text {

namespace {
constexpr unsigned kMaxConditionFlags = 8;
constexpr unsigned kMaxHelpers = 256;
}  // namespace

Declarations::Declarations(Tokens& tokens, Module& module)
    : tokens_(tokens), module_(module), layout_(*module.layout) {
    layout_.monitor.addressOffset = allocate({}, sizeof(u64), 1);
    layout_.monitor.isHeldOffset = allocate({}, sizeof(bool), 1);
    for (;;) {
        if (tokens_.accept("slot")) {
            readSlot();
        } else if (tokens_.accept("array")) {
            readArray();
        } else if (tokens_.accept("helper")) {
            readHelper();
        } else {
            return;
        }
    }
}

u16 Declarations::allocate(const Token& name, unsigned stride, unsigned count) {
    const unsigned offset = (stateBytes_ + stride - 1) / stride * stride;
    stateBytes_ = offset + stride * count;
    if (stateBytes_ > Context::kStateBytes) {
        name.fail(fmt::format("the state would take more than {} bytes", Context::kStateBytes));
    }
    return offset;
}

void Declarations::readSlot() {
    const Token name = tokens_.expect(Token::Kind::Word, "a name for the slot");
    const SlotId id = layout_.slots.size();
    if (id == kMaxSlots) {
        name.fail(fmt::format("there can be at most {} slots", kMaxSlots));
    }
    slots.define(name, id);
    tokens_.expect(":");
    const Type type = tokens_.expectType();
    layout_.slots.push_back({std::string{name.text}, type, allocate(name, std::bit_ceil(type.bytes()), 1)});
    if (tokens_.accept("flag")) {
        layout_.conditionFlags.add(id);
        if (type != I1 || layout_.conditionFlags.size() > kMaxConditionFlags) {
            name.fail(fmt::format("a flag is an i1, and there can be at most {}", kMaxConditionFlags));
        }
    } else if (tokens_.accept("floatflags")) {
        if (type != I32 || layout_.floatFlags != kNoSlot) {
            name.fail("the float flags are one slot, of type i32");
        }
        layout_.floatFlags = id;
        layout_.reportsSubnormal = tokens_.accept("subnormal");
    }
}

void Declarations::readArray() {
    const Token name = tokens_.expect(Token::Kind::Word, "a name for the array");
    arrays.define(name, layout_.arrays.size());
    StateArray array{std::string{name.text}};
    tokens_.expect("[");
    array.count = tokens_.expectNumber("a length", Context::kStateBytes);
    if (!std::has_single_bit(array.count)) {
        name.fail(fmt::format("expected a length that is a power of two, found {}", array.count));
    }
    tokens_.expect("]");
    tokens_.expect(":");
    array.type = tokens_.expectType();
    array.offset = allocate(name, array.stride(), array.count);
    if (tokens_.accept("floatstack")) {
        if (array.type != I64x2 || array.count != stack::kDepth || layout_.floatStack) {
            name.fail("the float stack is one array, of 8 elements of type i64x2");
        }
        allocate(name, 1, sizeof(stack::State) - sizeof(stack::State::physical));
        layout_.floatStack = layout_.arrays.size();
    }
    layout_.arrays.push_back(std::move(array));
}

SlotSet Declarations::readSlotSet(std::string_view keyword) {
    SlotSet set;
    if (tokens_.accept(keyword)) {
        tokens_.expect("(");
        tokens_.listUntil(
            ")", [&] { set |= tokens_.accept("*") ? SlotSet::all() : SlotSet{slots.expect(tokens_)}; });
    }
    return set;
}

void Declarations::readHelper() {
    const Token name = tokens_.expect(Token::Kind::Word, "a name for the helper");
    if (module_.helpers.size() == kMaxHelpers) {
        name.fail(fmt::format("there can be at most {} helpers", kMaxHelpers));
    }
    Helper& helper = module_.helpers.emplace_back();
    helpers.define(name, &helper);
    helper.name = module_.helperNames.emplace_back(name.text);
    helper.reads = readSlotSet("reads");
    helper.writes = readSlotSet("writes");
    helper.mayFault = tokens_.accept("faults");
}

}  // namespace glassbox::ir::text
