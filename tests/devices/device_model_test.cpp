#include <catch2/catch.hpp>
#include <set>

#include "devices/models/device_config.h"
#include "emu/time/fields.h"

namespace glassbox::devices {

namespace {

std::vector<u8> save(DeviceConfig device) {
    return emu::encodeFields([&](emu::StateVisitor& v) { device.visitState(v); });
}

DeviceConfig load(const std::vector<u8>& fields) {
    DeviceConfig device;
    emu::decodeFields(fields, [&](emu::StateVisitor& v) { device.visitState(v); });
    return device;
}

}  // namespace

TEST_CASE("each model can be told from the others, and can be made") {
    std::set<std::string_view> names;
    for (const DeviceModel* model : deviceModels()) {
        INFO(model->name);
        const bool isPluggedIn =
            model->socket == DeviceModel::Socket::Pci || model->socket == DeviceModel::Socket::Virtio ||
            model->socket == DeviceModel::Socket::Isa || model->socket == DeviceModel::Socket::Child;
        CHECK(names.insert(model->name).second);
        CHECK((model->make != nullptr) == isPluggedIn);
        DeviceConfig device{*model};
        if (model == &kLoader || model == &kGuestLoader) {  // They must have something to do.
            device.set(model == &kLoader ? "file" : "kernel", std::string{"name"});
        }
        CHECK(load(save(device)).is(*model));
    }
}

TEST_CASE("a device's properties are saved by their names") {
    DeviceConfig card{kE1000};
    card.set("netdev", std::string{"lan"}).set("mac", emu::MacAddress{2, 0, 0, 0, 0, 7});
    card.place.pciAddress = PciAddress{5, 1};
    const std::vector<u8> saved = save(card);

    const DeviceConfig loaded = load(saved);

    CHECK(loaded.get<std::string>("netdev") == "lan");
    CHECK(loaded.get<emu::MacAddress>("mac")[5] == 7);
    CHECK(loaded.place.pciAddress == PciAddress{5, 1});
    CHECK(std::ranges::count(emu::splitFields(saved), "properties/mac", &emu::Field::name) == 1);
}

TEST_CASE("a saved device of an unknown model is refused by name") {
    const DeviceModel future{.name = "teleporter"};
    CHECK_THROWS_WITH(load(save(DeviceConfig{future})), Catch::Contains("\"teleporter\" is from a newer"));
}

}  // namespace glassbox::devices
