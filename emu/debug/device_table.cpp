#include <fmt/format.h>

#include "emu/bus/device.h"
#include "emu/debug/views.h"
#include "emu/processor/cpu.h"
#include "emu/processor/value_text.h"

namespace glassbox::emu {

namespace {

class StateLister final : public StateVisitor {
public:
    explicit StateLister(Table& table) : table_(table) {}

    void bytes(std::string_view name, std::span<u8> field) override {
        constexpr std::size_t kMostShown = 1024, kPerRow = 8;
        const std::string path = fmt::format("{}{}", fmt::join(groups_, ""), name);
        if (field.size() <= sizeof(u64)) {
            return table_.rows.push_back(
                {"", path, fmt::format("0x{:02x}", fmt::join(field.rbegin(), field.rend(), ""))});
        }
        for (std::size_t start = 0; start < std::min(field.size(), kMostShown); start += kPerRow) {
            const std::span row = field.subspan(start, std::min(field.size() - start, kPerRow));
            table_.rows.push_back(
                {fmt::format("+{:#x}", start), path, fmt::format("{:02x}", fmt::join(row, " "))});
        }
        if (field.size() > kMostShown) {
            table_.rows.push_back({"", path, "..."});
        }
    }
    void enter(std::string_view group) override { groups_.push_back(fmt::format("{}.", group)); }
    void leave() override { groups_.pop_back(); }

private:
    Table& table_;
    std::vector<std::string> groups_;
};

}  // namespace

Table registerTable(const Cpu& cpu) {
    Table table{cpu.inspector().modeName()};
    for (const RegisterView& view : cpu.inspector().registerViews()) {
        const ir::Bits value = cpu.readRegister(view.index);
        if (view.format == RegisterView::Format::Integer) {
            table.rows.push_back(
                {view.name, hexDigits(value, view.bits), fieldsText(view.fields, value.low())});
        }
    }
    return table;
}

Table deviceTable(std::string name, Device& device) {
    Table table{std::move(name), {"offset", "name", "value"}};
    for (const Register& row : device.registers()) {
        for (unsigned index = 0; index < row.count; ++index) {
            const u32 offset = row.offset + index * row.elementBytes;
            table.rows.push_back(
                {fmt::format("{:#x}", offset),
                 row.count == 1 ? std::string{row.name} : fmt::format("{}[{}]", row.name, index),
                 fmt::format("0x{:0{}x}", device.peek(offset, row.elementBytes), 2 * row.elementBytes)});
        }
    }
    if (table.rows.empty()) {
        StateLister lister{table};
        device.visitState(lister);
    }
    return table;
}

}  // namespace glassbox::emu
