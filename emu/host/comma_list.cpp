#include "emu/host/comma_list.h"

namespace glassbox::emu {

std::vector<std::string> splitAtCommas(std::string_view text) {
    std::vector<std::string> items(1);
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (text[index] != ',') {
            items.back() += text[index];
        } else if (text.substr(index).starts_with(",,")) {
            items.back() += text[index++];
        } else {
            items.emplace_back();
        }
    }
    return items;
}

}  // namespace glassbox::emu
