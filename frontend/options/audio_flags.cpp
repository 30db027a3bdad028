#include "frontend/options/audio_flags.h"

#include <fmt/core.h>

#include "frontend/options/run_flags.h"

namespace glassbox::frontend {

namespace {

using devices::DeviceConfig;
using emu::InputError, emu::quote;
using Value = std::string_view;

// All but the first two are played through SDL, which chooses among the host's ways itself.
constexpr Value kDrivers = "none wav sdl default pa pipewire alsa oss jack sndio coreaudio dsound";
constexpr Value kStreamKeys =
    "frequency channels format voices mixing-engine fixed-settings buffer-length buffer-count period-length "
    "try-poll latency dev name stream-name";

std::string audioKeys() {
    std::string keys = "driver id timer-period path server threshold";
    for (const std::string& key : splitAtSpaces(kStreamKeys)) {
        keys += fmt::format(" in.{0} out.{0}", key);
    }
    return keys;
}

void addBackend(RunRequest& request, const PropertyList& list, const std::string& id) {
    list.required("driver");
    const unsigned driver = list.choice("driver", kDrivers).value_or(0);
    AudioSpec spec{id, static_cast<AudioSpec::Kind>(std::min(driver, 2U))};
    if (list.text("path") && spec.kind != AudioSpec::Kind::Wav) {
        throw InputError("only the driver wav takes path=");
    }
    spec.path = list.text("path") ? list.required("path") : spec.path;
    spec.rate = list.number("out.frequency").value_or(spec.rate);
    if (spec.rate < 4000 || spec.rate > 192'000) {
        throw InputError("out.frequency= must be from 4000 to 192000");
    }
    if (spec.kind == AudioSpec::Kind::Wav) {
        spec.channels = list.choice("out.channels", "1 2").value_or(1) + 1;
        spec.bits = 8 << list.choice("out.format", "u8 s16 s32").value_or(1);
    }
    if (std::ranges::count(request.audio, id, &AudioSpec::id) != 0) {
        throw InputError("there is an audiodev with that id already");
    }
    request.audio.push_back(spec);
}

void addAudiodev(RunRequest& request, Value text) {
    const PropertyList list{text, "driver"};
    list.allowOnly(audioKeys());
    addBackend(request, list, list.required("id"));
}

void addCard(RunRequest& request, const std::string& model, const std::string& id) {
    const std::string audiodev = ",audiodev=" + escapeCommas(id);
    if (model == "hda") {
        request.devices.addDevice("intel-hda");
        request.devices.addDevice("hda-duplex" + audiodev);
    } else if (model == "ac97" || model == "sb16" || model == "pcspk") {
        request.devices.addDevice((model == "ac97"   ? "AC97"
                                   : model == "sb16" ? model
                                                     : "isa-pcspk") +
                                  audiodev);
    } else {
        throw InputError(
            fmt::format("the model {} is not supported; there are hda, ac97, sb16 and pcspk", quote(model)));
    }
}

// Without a model, it is for the devices that name no audiodev.
void addAudio(RunRequest& request, Value text) {
    const PropertyList list{text, "driver"};
    list.allowOnly(audioKeys() + " model");
    const std::string id = list.text("id").value_or(fmt::format("audiodev{}", request.audio.size()));
    addBackend(request, list, id);
    if (const std::optional<std::string> model = list.text("model")) {
        addCard(request, *model, id);
    } else {
        std::rotate(request.audio.begin(), request.audio.end() - 1, request.audio.end());
    }
}

void addCards(RunRequest& request, Value models) {
    for (const Property& model : parseProperties(models, "")) {
        addCard(request, model.text(), "");
    }
}

}  // namespace

std::vector<Flag> audioFlags(RunRequest& request) {
    return {
        {"-audiodev", "DRIVER,id=NAME",
         "where sound goes: sdl, none, or wav with path=", std::bind_front(addAudiodev, std::ref(request))},
        {"-audio", "DRIVER,model=CARD", "the same, along with a card: hda, ac97, sb16 or pcspk",
         std::bind_front(addAudio, std::ref(request))},
        {"-soundhw", "CARD,...", "only the cards", std::bind_front(addCards, std::ref(request))},
    };
}

void checkSoundDevices(const RunRequest& request) {
    const devices::BoardConfig& config = request.config;
    const bool hasIch6 = config.has(devices::kIntelHda), hasIch9 = config.has(devices::kIch9IntelHda);
    if (hasIch6 && hasIch9) {
        throw InputError("-device: there can be only one of intel-hda and ich9-intel-hda");
    }
    std::vector<std::string> ids;
    std::ranges::transform(request.audio, std::back_inserter(ids), &AudioSpec::id);
    for (const DeviceConfig& device : config.devices) {
        const devices::DeviceModel& model = device.model();
        const Value key = devices::kAudiodevProperty.name;
        if (std::ranges::count(model.properties, key, &devices::DeviceProperty::name) == 0) {
            continue;
        }
        if (const auto& id = device.get<std::string>(key); !id.empty() && std::ranges::count(ids, id) == 0) {
            throw InputError(fmt::format("-device {}: no -audiodev has the id {}{}", model.name, quote(id),
                                         suggestion(id, ids)));
        }
        if (model.name.starts_with("hda-") && !hasIch6 && !hasIch9) {
            throw InputError(fmt::format("-device {} needs -device intel-hda or ich9-intel-hda", model.name));
        }
    }
    if (config.has(devices::kPcSpeaker) && !config.hasPit) {
        throw InputError("the PC speaker needs the timer that pit=off leaves out");
    }
}

}  // namespace glassbox::frontend
