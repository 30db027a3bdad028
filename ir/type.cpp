#include "ir/type.h"

namespace glassbox::ir {

std::string Type::name() const {
    std::string text{info().name};
    return isVector() ? text + "x" + std::to_string(lanes()) : text;
}

std::vector<Type> allTypes() {
    constexpr unsigned kMostLanes = 32;
    std::vector<Type> types;
    for (unsigned scalar = 0; scalar < kScalars.size(); ++scalar) {
        for (unsigned lanes = 1; lanes <= kMostLanes; lanes *= 2) {
            if (const Type type{static_cast<Scalar>(scalar), lanes}; type.isValid()) {
                types.push_back(type);
            }
        }
    }
    return types;
}

}  // namespace glassbox::ir
