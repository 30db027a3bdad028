#include "frontend/commands/reply.h"

#include <fmt/args.h>
#include <fmt/format.h>

namespace glassbox::frontend {

namespace {

std::string textOf(const emu::Table& table) { return table.text(); }

std::string textOf(const Record& record) {
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (const Record::Field& field : record.fields) {
        std::visit([&](const auto& value) { values.push_back(fmt::arg(field.name, value)); }, field.value);
    }
    return fmt::vformat(record.layout, values);
}

}  // namespace

Record sentence(std::string text) { return {"{message}\n", {{"message", std::move(text)}}}; }

Reply& operator+=(Reply& reply, const Reply& more) {
    reply.insert(reply.end(), more.begin(), more.end());
    return reply;
}

std::string textOf(const Reply& reply) {
    std::string text;
    for (const auto& part : reply) {
        text += std::visit([](const auto& each) { return textOf(each); }, part);
    }
    return text;
}

}  // namespace glassbox::frontend
