#pragma once

#include <glassbox/glassbox.h>
#include <pybind11/pybind11.h>

#include <atomic>
#include <map>
#include <optional>
#include <thread>

namespace glassbox::python {

namespace py = pybind11;

// A Machine with the Python objects that it calls. All here needs the GIL, but for the callbacks.
class BoundMachine {
public:
    using CallbackId = std::uint64_t;

    BoundMachine() = default;
    BoundMachine(const BoundMachine&) = delete;

    void adopt(Machine machine);
    void close();
    // Throws Error if it is closed, or another thread is running it.
    Machine& get();
    // From any thread.
    void stop();

    // For work that may take long, or may call back.
    template <typename Work>
    auto withoutGil(Work work) {
        Machine& machine = get();
        const Busy busy{*this};
        const py::gil_scoped_release released;
        return work(machine);
    }

    // The library holds only the id, so that Python's collector can find cycles through the callbacks.
    CallbackId keep(py::object callback);
    template <typename Result, typename... Arguments>
    std::function<Result(Arguments...)> callerOf(CallbackId id) {
        return [this, id](Arguments... arguments) {
            const py::gil_scoped_acquire acquired;
            const py::object callback = callbacks_.at(id);  // It may remove itself.
            const py::object answer = callback(py::cast(arguments, py::return_value_policy::copy)...);
            if constexpr (std::is_same_v<Result, bool>) {
                return static_cast<bool>(py::bool_(answer));
            } else if constexpr (!std::is_void_v<Result>) {
                return numberFrom(answer);
            }
        };
    }
    Machine::Hook addHook(py::function callback,
                          const std::function<Machine::Hook(Machine&, CallbackId)>& add);
    void remove(Machine::Hook hook);
    // For Python's collector.
    int traverse(visitproc visit, void* arg);

private:
    class Busy {
    public:
        explicit Busy(BoundMachine& owner);
        Busy(const Busy&) = delete;
        ~Busy() { --owner_.depth_; }

    private:
        BoundMachine& owner_;
    };

    static std::uint64_t numberFrom(const py::object& answer);

    std::map<CallbackId, py::object> callbacks_;
    std::map<Machine::Hook, CallbackId> hooks_;
    CallbackId lastId_ = 0;
    std::optional<Machine> machine_;
    unsigned depth_ = 0;
    std::thread::id runner_;  // While depth_ is not 0.
    std::atomic<bool> isStopWanted_ = false;
};

void bindValues(py::module_& module);
void bindMachine(py::module_& module);

// A guest's names need not be UTF-8.
py::str textOf(const std::string& bytes);

}  // namespace glassbox::python
