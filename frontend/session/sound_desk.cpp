#include "frontend/session/sound_desk.h"

#include <fmt/core.h>

#include "emu/host/sound/wav_file.h"
#include "frontend/gui/gui.h"

namespace glassbox::frontend {

using namespace std::chrono_literals;
using Kind = AudioSpec::Kind;

// With no -audiodev, a machine that is seen is heard too. A stored machine may name one that is gone.
AudioSpec SoundDesk::specFor(const std::string& id) const {
    const std::vector<AudioSpec>& specs = options_.audio;
    if (specs.empty()) {
        const bool isSeen =
            options_.face == Face::Debugger || (options_.face == Face::Plain && options_.showsScreen);
        return {.kind = isSeen && gui::hasDesktop() ? Kind::Sdl : Kind::None};
    }
    const auto found = std::ranges::find(specs, id, &AudioSpec::id);
    return found != specs.end() ? *found : specs.front();
}

std::unique_ptr<emu::SoundOutput> SoundDesk::open(const AudioSpec& spec) {
    if (spec.kind == Kind::Wav) {
        options_.config.media->claims().add(emu::FileClaims::Use::Product, emu::WavFile::kRole, spec.path);
        return std::make_unique<emu::WavFile>(spec.path, spec.rate, spec.channels, spec.bits);
    }
    try {
        return spec.kind == Kind::Sdl ? gui::openSpeakers(spec.rate) : nullptr;
    } catch (const emu::InputError& cause) {
        warning_ = fmt::format("{}; running on without sound", cause.what());
        return nullptr;
    }
}

// A listener has sat through a rest by the time that it ends, so only a file gets the silence.
emu::SoundSink* SoundDesk::openVoice(const std::string& id) {
    const AudioSpec spec = specFor(id);
    auto line = std::ranges::find(lines_, spec.id, &Line::id);
    if (line == lines_.end()) {
        std::unique_ptr<emu::SoundOutput> output = open(spec);
        if (!output) {
            return nullptr;
        }
        line = lines_.emplace(lines_.end());
        line->id = spec.id;
        line->output = std::move(output);
        line->mixer.emplace(*line->output, spec.rate, spec.kind == Kind::Wav ? 1s : 0s);
    }
    return &line->mixer->addVoice();
}

void SoundDesk::begin(const emu::Clock& clock) {
    clock_ = &clock;
    for (Line& line : lines_) {
        line.output->begin();
    }
    if (!warning_.empty()) {
        printNotice(warning_);
    }
}

void SoundDesk::finish() {
    for (Line& line : lines_) {
        line.mixer->drain();
    }
    for (Line& line : lines_) {
        line.output->finish();
    }
}

emu::Nanoseconds SoundDesk::prepareToWait(const emu::InputQueue&, std::vector<pollfd>&) {
    const bool isHoldingSound =
        std::ranges::any_of(lines_, [](const Line& line) { return !line.mixer->isEmpty(); });
    return isHoldingSound ? emu::kLongestSound : emu::kNever;
}

void SoundDesk::exchange(emu::InputQueue&) {
    for (Line& line : lines_) {
        line.mixer->advanceTo(clock_->now());
    }
}

}  // namespace glassbox::frontend
