// QMP's commands for the keyboard and the pointer.

#include "frontend/commands/key_names.h"
#include "frontend/qmp/commands.h"

namespace glassbox::frontend::qmp {

namespace {

using Action = std::function<void()>;

const emu::Key& keyOf(const Arguments& value) {
    return value.choice("type", "qcode number") == "qcode" ? keyNamed(value.text("data"))
                                                           : keyNumbered(value.number("data"));
}

Action keyAction(const Call& call, const Arguments& data) {
    const std::vector<u8> bytes = keyOf(data.object("key", "type data")).bytes(data.flag("down"));
    return [&call, bytes] { call.shell.post(emu::channel::kKeyboard, bytes); };
}

Action buttonAction(const Call& call, const Arguments& data) {
    const std::string name = data.choice("button", "left right middle wheel-up wheel-down");
    return [&call, name, isDown = data.flag("down")] {
        Pointer& pointer = call.shell.pointer();
        const emu::InputQueue& inputs = call.machine().inputs();
        if (name.starts_with("wheel")) {
            return pointer.turnWheel(inputs, isDown ? (name == "wheel-up" ? 1 : -1) : 0);
        }
        const u8 bit =
            name == "left" ? Pointer::kLeft : (name == "right" ? Pointer::kRight : Pointer::kMiddle);
        pointer.setButtons(inputs, isDown ? pointer.buttons() | bit : pointer.buttons() & ~bit);
    };
}

Action moveAction(const Call& call, const Arguments& data, bool isAbsolute) {
    return [&call, isAbsolute, isX = data.choice("axis", "x y") == "x", value = data.number("value")] {
        Pointer& pointer = call.shell.pointer();
        if (isAbsolute) {
            pointer.pointAt(call.machine().inputs(), isX ? value : pointer.x(), isX ? pointer.y() : value);
        } else {
            pointer.move(call.machine().inputs(), isX ? value : 0, isX ? 0 : value);
        }
    };
}

Action actionOf(const Call& call, const Arguments& event) {
    const std::string type = event.choice("type", "key btn rel abs");
    if (type == "key") {
        return keyAction(call, event.object("data", "key down"));
    }
    return type == "btn" ? buttonAction(call, event.object("data", "button down"))
                         : moveAction(call, event.object("data", "axis value"), type == "abs");
}

}  // namespace

Json sendKey(const Call& call) {
    std::string chord;
    for (const Json& value : call.arguments.list("keys")) {
        chord += (chord.empty() ? "" : "-") + std::string{keyOf({value, "type data", "keys."}).name};
    }
    return chord.empty() ? Json::object() : call.monitor("sendkey " + chord);
}

// None is sent unless all are well formed.
Json sendEvents(const Call& call) {
    std::vector<Action> actions;
    for (const Json& event : call.arguments.list("events")) {
        actions.push_back(actionOf(call, {event, "type data", "events."}));
    }
    for (const Action& action : actions) {
        action();
    }
    return Json::object();
}

}  // namespace glassbox::frontend::qmp
