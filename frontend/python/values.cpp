// The module, and the plain values of glassbox.h. glassbox/_native.pyi says the same for editors.

#include <pybind11/stl.h>

#include "frontend/python/bound_machine.h"

namespace glassbox::python {

namespace {

py::bytes bytesOf(const std::vector<std::uint8_t>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// A class whose fields can only be read, and which prints them.
template <typename Value>
class Record {
public:
    Record(py::module_& module, const char* name) : class_(module, name) {
        class_.attr("_fields") = py::list();
        class_.def("__repr__", [name](const py::object& self) {
            py::list parts;
            for (const py::handle field : self.attr("_fields")) {
                parts.append(py::str("{}={!r}").format(field, self.attr(field)));
            }
            return py::str("{}({})").format(name, py::str(", ").attr("join")(parts));
        });
    }

    template <typename Field>
    Record& field(const char* name, Field Value::*member) {
        class_.attr("_fields").attr("append")(name);
        if constexpr (std::is_same_v<Field, std::string>) {
            return computed(name, [member](const Value& value) { return textOf(value.*member); });
        } else {
            return computed(name, [member](const Value& value) { return value.*member; });
        }
    }
    Record& computed(const char* name, auto get) {
        class_.def_property_readonly(name, get);
        return *this;
    }

private:
    py::class_<Value> class_;
};

void bindEnums(py::module_& module) {
    py::enum_<Isa>(module, "Isa")
        .value("A64", Isa::A64)
        .value("A32", Isa::A32)
        .value("T32", Isa::T32)
        .value("X86_64", Isa::X86_64)
        .value("X86_32", Isa::X86_32)
        .value("X86_16", Isa::X86_16);
    py::enum_<Engine>(module, "Engine").value("JIT", Engine::Jit).value("INTERPRETER", Engine::Interpreter);
    py::enum_<Machine::Accesses>(module, "Accesses")
        .value("READS", Machine::Accesses::Reads)
        .value("WRITES", Machine::Accesses::Writes)
        .value("BOTH", Machine::Accesses::Both);
    py::enum_<Rights>(module, "Rights")
        .value("NONE", Rights::None)
        .value("READ", Rights::Read)
        .value("WRITE", Rights::Write)
        .value("EXECUTE", Rights::Execute)
        .value("ALL", Rights::All)
        .def("__or__", [](Rights one, Rights other) { return one | other; });
    using enum Stop::Reason;
    py::enum_<Stop::Reason>(module, "Reason")
        .value("STEPS", Steps)
        .value("ADDRESS", Address)
        .value("REQUESTED", Requested)
        .value("EXCEPTION", Exception)
        .value("IDLE", Idle)
        .value("POWER_OFF", PowerOff)
        .value("RESET", Reset)
        .value("EXIT", Exit)
        .value("CRASH", Crash)
        .value("BREAKPOINT", Breakpoint)
        .value("FOUND", Found)
        .value("START_OF_HISTORY", StartOfHistory)
        .value("END_OF_RECORDING", EndOfRecording);
    using Kind = glassbox::Exception::Kind;
    py::enum_<Kind>(module, "ExceptionKind")
        .value("FAULT", Kind::Fault)
        .value("INTERRUPT", Kind::Interrupt)
        .value("SYSTEM_CALL", Kind::SystemCall);
}

}  // namespace

void bindValues(py::module_& module) {
    py::register_exception<Error>(module, "Error");
    bindEnums(module);
    Record<Stop>{module, "Stop"}
        .field("reason", &Stop::reason)
        .field("exit_status", &Stop::exitStatus)
        .field("text", &Stop::text);
    Record<MemoryAccess>{module, "MemoryAccess"}
        .field("pc", &MemoryAccess::pc)
        .field("address", &MemoryAccess::address)
        .field("size", &MemoryAccess::bytes)
        .field("is_write", &MemoryAccess::isWrite)
        .field("value", &MemoryAccess::value);
    Record<Exception>{module, "GuestException"}
        .field("kind", &Exception::kind)
        .field("pc", &Exception::pc)
        .field("address", &Exception::address)
        .field("name", &Exception::name);
    Record<Place>{module, "Place"}
        .field("address", &Place::address)
        .field("function", &Place::function)
        .field("file", &Place::file)
        .field("line", &Place::line);
    Record<Variable>{module, "Variable"}
        .field("name", &Variable::name)
        .field("type", &Variable::type)
        .field("text", &Variable::text)
        .field("number", &Variable::number)
        .field("address", &Variable::address)
        .field("size", &Variable::bytes);
    Record<IrOp>{module, "IrOp"}
        .field("text", &IrOp::text)
        .field("is_next", &IrOp::isNext)
        .computed("value", [](const IrOp& op) {
            return op.value.empty()
                       ? py::object{py::none()}
                       : py::type::of(py::int_()).attr("from_bytes")(bytesOf(op.value), "little");
        });
    Record<Image>{module, "Image"}
        .field("width", &Image::width)
        .field("height", &Image::height)
        .computed("rgb", [](const Image& image) { return bytesOf(image.rgb); });
    const py::class_<Snapshot> snapshot(module, "Snapshot");
}

}  // namespace glassbox::python

PYBIND11_MODULE(_native, module) {
    glassbox::python::bindValues(module);
    glassbox::python::bindMachine(module);
}
