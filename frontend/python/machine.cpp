// glassbox.Machine

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "frontend/python/bound_machine.h"

namespace glassbox::python {

namespace {

using namespace py::literals;
using Class = py::class_<BoundMachine>;
using Id = BoundMachine::CallbackId;
using Path = std::filesystem::path;
using u8 = std::uint8_t;
using u64 = std::uint64_t;

struct Hook {
    Machine::Hook id;
};
struct Breakpoint {
    Machine::Breakpoint id;
};

// The bytes of any object that has them in one piece.
class Buffer {
public:
    explicit Buffer(const py::buffer& source) {
        if (PyObject_GetBuffer(source.ptr(), &view_, PyBUF_SIMPLE) != 0) {
            throw py::error_already_set();
        }
    }
    Buffer(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(&view_); }

    std::span<const u8> bytes() const {
        return {static_cast<const u8*>(view_.buf), static_cast<std::size_t>(view_.len)};
    }

private:
    Py_buffer view_{};
};

// These three make a method of one of Machine's. The last lets other threads run meanwhile.
template <typename Result, typename... Arguments>
auto direct(Result (Machine::*method)(Arguments...)) {
    return
        [method](BoundMachine& self, Arguments... arguments) { return (self.get().*method)(arguments...); };
}
template <typename Result, typename... Arguments>
auto direct(Result (Machine::*method)(Arguments...) const) {
    return
        [method](BoundMachine& self, Arguments... arguments) { return (self.get().*method)(arguments...); };
}
template <typename Result, typename... Arguments>
auto lengthy(Result (Machine::*method)(Arguments...)) {
    return [method](BoundMachine& self, Arguments... arguments) {
        return self.withoutGil([&](Machine& machine) { return (machine.*method)(arguments...); });
    };
}

auto reading(void (Machine::*method)(u64, std::span<u8>) const) {
    return [method](BoundMachine& self, u64 address, std::size_t size) {
        auto bytes = py::reinterpret_steal<py::bytes>(
            PyBytes_FromStringAndSize(nullptr, py::ssize_t(std::min<std::size_t>(size, PY_SSIZE_T_MAX))));
        if (!bytes) {
            throw py::error_already_set();
        }
        (self.get().*method)(address, {reinterpret_cast<u8*>(PyBytes_AS_STRING(bytes.ptr())), size});
        return bytes;
    };
}

auto writing(void (Machine::*method)(u64, std::span<const u8>)) {
    return [method](BoundMachine& self, u64 address, const py::buffer& data) {
        const Buffer buffer{data};
        (self.get().*method)(address, buffer.bytes());
    };
}

py::object getRegister(BoundMachine& self, std::string_view name) {
    std::vector<u8> bytes = self.get().getWide(name);
    if (bytes.size() > sizeof(u64)) {
        return py::type::of(py::int_())
            .attr("from_bytes")(py::bytes(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
                                "little");
    }
    u64 value = 0;
    std::ranges::copy(bytes, reinterpret_cast<u8*>(&value));
    return py::int_(value);
}

void setRegister(BoundMachine& self, std::string_view name, const py::int_& value) {
    const u64 narrow = PyLong_AsUnsignedLongLong(value.ptr());
    if (PyErr_Occurred() == nullptr) {
        return self.get().set(name, narrow);
    }
    PyErr_Clear();
    if (value < py::int_(0)) {
        throw Error("a register cannot hold a negative number; mask it to the register's width");
    }
    const auto size = (value.attr("bit_length")().cast<std::size_t>() + 7) / 8;
    const Buffer buffer{value.attr("to_bytes")(size, "little")};
    self.get().setWide(name, buffer.bytes());
}

auto making(Machine (*make)(Isa, u64, Engine)) {
    return [make](Isa isa, u64 size, Engine engine) {
        auto bound = std::make_unique<BoundMachine>();
        bound->adopt(make(isa, size, engine));
        return bound;
    };
}

std::unique_ptr<BoundMachine> makeBoard(const std::vector<Path>& flags,
                                        const std::optional<py::function>& onSerial) {
    auto bound = std::make_unique<BoundMachine>();
    const auto listener = onSerial ? bound->callerOf<void, u8>(bound->keep(*onSerial)) : nullptr;
    bound->adopt([&] {
        const py::gil_scoped_release released;
        return Machine::board({flags.begin(), flags.end()}, listener);
    }());
    return bound;
}

// A callback often refers to its machine.
void joinCollector(PyHeapTypeObject* heapType) {
    constexpr auto kMachineOf = [](PyObject* self) {
        const py::detail::value_and_holder parts =
            reinterpret_cast<py::detail::instance*>(self)->get_value_and_holder();
        return parts.holder_constructed() ? parts.value_ptr<BoundMachine>() : nullptr;
    };
    PyTypeObject& type = heapType->ht_type;
    type.tp_flags |= Py_TPFLAGS_HAVE_GC;
    type.tp_traverse = [](PyObject* self, visitproc visit, void* arg) {
        Py_VISIT(Py_TYPE(self));
        BoundMachine* machine = decltype(kMachineOf){}(self);
        return machine != nullptr ? machine->traverse(visit, arg) : 0;
    };
    type.tp_clear = [](PyObject* self) {
        if (BoundMachine* machine = decltype(kMachineOf){}(self)) {
            machine->close();
        }
        return 0;
    };
}

void bindState(Class& machine) {
    machine.def_static("bare", making(Machine::bare), "isa"_a, "ram_size"_a, "engine"_a = Engine::Jit)
        .def_static("empty", making(Machine::empty), "isa"_a, "most_size"_a = 256 << 20,
                    "engine"_a = Engine::Jit)
        .def_static("board", makeBoard, "flags"_a, "on_serial"_a = py::none())
        .def("close", &BoundMachine::close)
        .def("__enter__", [](const py::object& self) { return self; })
        .def("__exit__", [](BoundMachine& self, const py::args&) { self.close(); })
        .def_property("pc", direct(&Machine::pc), direct(&Machine::setPc))
        .def_property_readonly("steps", direct(&Machine::steps))
        .def_property_readonly("nanoseconds", direct(&Machine::nanoseconds))
        .def("get", getRegister, "name"_a)
        .def("set", setRegister, "name"_a, "value"_a)
        .def("read", reading(&Machine::read), "address"_a, "size"_a)
        .def("read_physical", reading(&Machine::readPhysical), "address"_a, "size"_a)
        .def("write", writing(&Machine::write), "address"_a, "data"_a)
        .def("write_physical", writing(&Machine::writePhysical), "address"_a, "data"_a)
        .def("map", direct(&Machine::map), "address"_a, "size"_a, "rights"_a = Rights::All)
        .def("protect", direct(&Machine::protect), "address"_a, "size"_a, "rights"_a)
        .def("unmap", direct(&Machine::unmap), "address"_a, "size"_a)
        .def("digest", direct(&Machine::digest))
        .def("snapshot", direct(&Machine::snapshot))
        .def("restore", direct(&Machine::restore), "snapshot"_a)
        .def(
            "save", [](BoundMachine& self, const Path& path) { lengthy (&Machine::save)(self, path); },
            "path"_a)
        .def(
            "save_recording",
            [](BoundMachine& self, const Path& path) { lengthy (&Machine::saveRecording)(self, path); },
            "path"_a);
}

void bindRuns(Class& machine) {
    machine.def("run", lengthy(&Machine::run), "most_steps"_a = Machine::kNoLimit)
        .def("run_to", lengthy(&Machine::runTo), "address"_a, "most_steps"_a = Machine::kNoLimit)
        .def("step", lengthy(&Machine::step))
        .def("stop", &BoundMachine::stop)
        .def("reset", lengthy(&Machine::reset))
        .def("send_serial", direct(&Machine::sendSerial), "data"_a)
        .def("press_keys", direct(&Machine::pressKeys), "keys"_a)
        .def("screenshot", direct(&Machine::screenshot));
}

// For a hook that takes only its callback.
template <typename Result, typename... Arguments>
auto hooking(Machine::Hook (Machine::*method)(std::function<Result(Arguments...)>)) {
    return [method](BoundMachine& self, const py::function& callback) {
        return Hook{self.addHook(callback, [&](Machine& machine, Id id) {
            return (machine.*method)(self.callerOf<Result, Arguments...>(id));
        })};
    };
}

Hook onCode(BoundMachine& self, u64 first, u64 last, py::function callback) {
    return {self.addHook(std::move(callback), [&](Machine& machine, Id id) {
        return machine.onCode(first, last, self.callerOf<void, u64>(id));
    })};
}

Hook onMemory(BoundMachine& self, u64 first, u64 last, Machine::Accesses accesses, py::function callback) {
    return {self.addHook(std::move(callback), [&](Machine& machine, Id id) {
        return machine.onMemory(first, last, accesses, self.callerOf<void, const MemoryAccess&>(id));
    })};
}

void addDevice(BoundMachine& self, u64 address, u64 size, const std::optional<py::function>& onRead,
               const std::optional<py::function>& onWrite) {
    self.get().addDevice(address, size,
                         onRead ? self.callerOf<u64, u64, unsigned>(self.keep(*onRead)) : nullptr,
                         onWrite ? self.callerOf<void, u64, unsigned, u64>(self.keep(*onWrite)) : nullptr);
}

void bindHooks(Class& machine) {
    machine.def("on_code", onCode, "first"_a, "last"_a, "callback"_a)
        .def("on_memory", onMemory, "first"_a, "last"_a, "accesses"_a, "callback"_a)
        .def("on_exception", hooking(&Machine::onException), "callback"_a)
        .def("on_block", hooking(&Machine::onBlock), "callback"_a)
        .def("on_slice", hooking(&Machine::onSlice), "callback"_a)
        .def("add_device", addDevice, "address"_a, "size"_a, "on_read"_a = py::none(),
             "on_write"_a = py::none())
        .def(
            "remove", [](BoundMachine& self, const Hook& hook) { self.remove(hook.id); }, "what"_a)
        .def(
            "remove",
            [](BoundMachine& self, const Breakpoint& breakpoint) { self.get().remove(breakpoint.id); },
            "what"_a);
}

void bindDebugging(Class& machine) {
    const auto loadSymbols = [](BoundMachine& self, const Path& path, std::optional<u64> offset) {
        self.get().loadSymbols(path, offset);
    };
    const auto breakAt = [](BoundMachine& self, std::string_view place, std::string_view condition) {
        return Breakpoint{self.get().breakAt(place, condition)};
    };
    const auto watch = [](BoundMachine& self, std::string_view what, Machine::Accesses accesses,
                          std::string_view condition) {
        return Breakpoint{self.get().watch(what, accesses, condition)};
    };
    const auto command = [](BoundMachine& self, std::string_view line) {
        return textOf(lengthy(&Machine::command)(self, line));
    };
    machine.def("load_symbols", loadSymbols, "path"_a, "offset"_a = py::none())
        .def("address_of", direct(&Machine::addressOf), "symbol"_a)
        .def("place_of", direct(&Machine::placeOf), "address"_a)
        .def("call_stack", direct(&Machine::callStack))
        .def("evaluate", direct(&Machine::evaluate), "expression"_a, "frame"_a = 0)
        .def("arguments", direct(&Machine::arguments), "frame"_a = 0)
        .def("locals", direct(&Machine::locals), "frame"_a = 0)
        .def("break_at", breakAt, "place"_a, "condition"_a = "")
        .def("watch", watch, "what"_a, "accesses"_a = Machine::Accesses::Writes, "condition"_a = "")
        .def("ir", direct(&Machine::ir))
        .def("step_op", lengthy(&Machine::stepOp))
        .def("keep_history", direct(&Machine::keepHistory), "most_size"_a = 1 << 30)
        .def("step_back", lengthy(&Machine::stepBack))
        .def("step_op_back", lengthy(&Machine::stepOpBack))
        .def("run_back", lengthy(&Machine::runBack))
        .def("go_to", lengthy(&Machine::goTo), "step"_a)
        .def("go_to_last_write", lengthy(&Machine::goToLastWrite), "what"_a)
        .def("go_to_last_change", lengthy(&Machine::goToLastChange), "what"_a)
        .def("command", command, "line"_a);
}

}  // namespace

void bindMachine(py::module_& module) {
    const py::class_<Hook> hook(module, "Hook");
    const py::class_<Breakpoint> breakpoint(module, "Breakpoint");
    Class machine(module, "Machine", py::custom_type_setup(joinCollector), py::is_final());
    bindState(machine);
    bindRuns(machine);
    bindHooks(machine);
    bindDebugging(machine);
    module.def(
        "lift", [](Isa isa, const py::buffer& code) { return lift(isa, Buffer{code}.bytes()); }, "isa"_a,
        "code"_a);
}

}  // namespace glassbox::python
