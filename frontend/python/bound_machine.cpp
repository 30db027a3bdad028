#include "frontend/python/bound_machine.h"

namespace glassbox::python {

BoundMachine::Busy::Busy(BoundMachine& owner) : owner_(owner) {
    if (owner.depth_++ == 0) {
        owner.runner_ = std::this_thread::get_id();
        owner.isStopWanted_ = false;
    }
}

void BoundMachine::adopt(Machine machine) {
    machine_.emplace(std::move(machine)).onSlice([this] {
        const py::gil_scoped_acquire acquired;
        if (PyErr_CheckSignals() != 0) {
            throw py::error_already_set();
        }
        if (isStopWanted_) {
            get().stop();
        }
    });
}

void BoundMachine::close() {
    if (depth_ != 0) {
        throw Error("a machine cannot be closed while it runs");
    }
    machine_.reset();
    hooks_.clear();
    // A finaliser may come back here, so the map is emptied before its objects go.
    const auto callbacks = std::exchange(callbacks_, {});
}

Machine& BoundMachine::get() {
    if (depth_ != 0 && runner_ != std::this_thread::get_id()) {
        throw Error("another thread is running the machine; only stop() may be called");
    }
    return machine_ ? *machine_ : throw Error("the machine is closed");
}

void BoundMachine::stop() {
    if (depth_ != 0 && runner_ != std::this_thread::get_id()) {
        isStopWanted_ = true;
    } else {
        get().stop();
    }
}

BoundMachine::CallbackId BoundMachine::keep(py::object callback) {
    callbacks_.emplace(++lastId_, std::move(callback));
    return lastId_;
}

Machine::Hook BoundMachine::addHook(py::function callback,
                                    const std::function<Machine::Hook(Machine&, CallbackId)>& add) {
    const Machine::Hook hook = add(get(), lastId_ + 1);
    hooks_[hook] = keep(std::move(callback));
    return hook;
}

void BoundMachine::remove(Machine::Hook hook) {
    Machine& machine = get();
    if (const auto found = hooks_.find(hook); found != hooks_.end()) {
        machine.remove(hook);
        const auto callback = callbacks_.extract(hooks_.extract(found).mapped());
    }
}

int BoundMachine::traverse(visitproc visit, void* arg) {
    for (const auto& [id, callback] : callbacks_) {
        Py_VISIT(callback.ptr());
    }
    return 0;
}

std::uint64_t BoundMachine::numberFrom(const py::object& answer) {
    const std::uint64_t number = PyLong_AsUnsignedLongLongMask(answer.ptr());
    if (PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
    }
    return number;
}

py::str textOf(const std::string& bytes) { return py::bytes(bytes).attr("decode")("utf-8", "replace"); }

}  // namespace glassbox::python
