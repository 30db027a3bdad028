#include "ir/type.h"

namespace glassbox::ir {

std::string Type::name() const {
    std::string text{info().name};
    return isVector() ? text + "x" + std::to_string(lanes()) : text;
}

}  // namespace glassbox::ir
