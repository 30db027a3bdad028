// Every command, in the combinations that no front end makes too. tests/cpu has those that the x87's does.
#include "ir/float_stack.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "ir/jit/jit.h"
#include "ir/printer.h"
#include "ir/run/runner.h"
#include "ir/text/module.h"
#include "tests/ir/edge_values.h"

namespace glassbox::ir::test {
namespace {

using stack::Command;

std::vector<Command> allCommands() {
    std::vector<Command> commands;
    for (u32 action = 0; action <= static_cast<u32>(stack::Action::Reset); ++action) {
        for (u32 task = 0; task < extended::kFunctionNames.size() * extended::kFormatNames.size(); ++task) {
            const u32 function = task % extended::kFunctionNames.size();
            const u32 format = task / extended::kFunctionNames.size();
            for (u32 rest = 0; rest <= UINT8_MAX; ++rest) {
                if (const auto command = Command::unpack(action | function << 8 | format << 16 | rest << 24);
                    command.isValid()) {
                    commands.push_back(command);
                }
            }
        }
    }
    return commands;
}

TEST_CASE("each command of the float stack has a name that reads back") {
    const std::vector<Command> commands = allCommands();
    CHECK(commands.size() > 1000);
    CHECK(std::ranges::count_if(commands, [](Command command) {
              const std::optional<Command> named = stack::commandNamed(describe(command));
              return !named || named->packed() != command.packed();
          }) == 0);
    for (const char* name :
         {"", "st1", "push.", "push..f32", "push.pop.f32", "compute.sqrt.f32", "push.st8"}) {
        CAPTURE(name);
        CHECK_FALSE(stack::commandNamed(name));
    }
}

// Writes a region that returns all that its ops give, and the whole stack.
class StackProgram {
public:
    StackProgram(EdgeValues& values, const std::vector<Command>& commands) : values_(values) {
        for (unsigned count = 0; count < 4; ++count) {
            line("fstack push.f64, {}", constant(F64));
        }
        if (values_.below(2) == 0) {
            line("fstack setcontrol, {}", constant(I16));
        }
        for (unsigned count = 0; count < 12; ++count) {
            add(commands[values_.below(commands.size())]);
        }
        results_.push_back(line("fstackpeek status, {} : i16", constant(I1)));
        for (unsigned index = 0; index < stack::kDepth; ++index) {
            results_.push_back(line("getelement st, {}", index));
        }
    }

    std::string text() const {
        return fmt::format("array st[8]: i64x2 floatstack\nregion r() {{\n{}return {}\n}}", body_,
                           fmt::join(results_, ", "));
    }

private:
    template <typename... Arguments>
    std::string line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        std::string name = fmt::format("%{}", count_++);
        body_ += name + " = " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
        return name;
    }

    std::string constant(Type type) {
        return line("const {} : {}", hexadecimal(values_.below(4) == 0 ? Bits{} : values_.next(type)),
                    type.name());
    }

    // Mostly it is made one that the host could run, and takes an operand of its own format.
    void add(Command command) {
        constexpr std::array kTypes{F80, F32, F64, I16, I32, I64, I1, I64x2};
        if (values_.below(4) != 0) {
            const bool hasFunction =
                command.action >= stack::Action::Compute && command.action <= stack::Action::Order;
            command.function = extended::Function(hasFunction ? values_.below(9) : 0);
            command.pops = values_.below(2);
        }
        const std::string name = describe(command);
        const Type type =
            kTypes[values_.below(4) != 0 ? static_cast<unsigned>(command.format) : values_.below(8)];
        std::string operand = constant(type);
        const std::string pointer = line("const {} : ptr", 0xff8 + values_.below(16));
        const std::string memoryType = (type == I1 ? I8 : type).name();
        if (command.stores()) {
            const bool isConditional = command.heedsMasks != 0;
            const std::string proceeds =
                isConditional ? ", " + line("fstackpeek {}, {} : i1", name, operand) : "";
            const std::string data = line("fstackpeek {}, {} : {}", name, operand, memoryType);
            body_ +=
                fmt::format("{} {}, {}{}\n", isConditional ? "storeif" : "store", pointer, data, proceeds);
        } else if (type != I1 && values_.below(2) == 0) {
            body_ += fmt::format("store {}, {}\n", pointer, operand);
            operand = line("load {} : {}", pointer, memoryType);
        }
        const std::string result = line("fstack {}, {}", name, operand);
        results_.push_back(values_.below(2) == 0 ? result : line("load {} : i64x2", pointer));
    }

    EdgeValues& values_;
    std::string body_;
    std::vector<std::string> results_;
    unsigned count_ = 0;
};

TEST_CASE("any commands to the float stack give the same on both engines") {
    const std::vector<Command> commands = allCommands();
    EdgeValues values{Catch::rngSeed()};
    REQUIRE(Jit::hostIsSupported());
    for (unsigned round = 0; round < 300; ++round) {
        const std::string program = StackProgram{values, commands}.text();
        CAPTURE(Catch::rngSeed(), program);
        const text::Module module = text::parse(program);
        const Region& region = module.regions.front().region;
        const Runner::Outcome expected = Runner{region, Runner::Engine::Interpreter}.run({});
        REQUIRE(expected.end == Runner::End::Returned);
        REQUIRE(Runner{region, Runner::Engine::Jit}.run({}) == expected);
    }
}

}  // namespace
}  // namespace glassbox::ir::test
