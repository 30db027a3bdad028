#pragma once

#include "emu/host/peer.h"
#include "emu/host/sound/mixer.h"
#include "frontend/options/run_options.h"

namespace glassbox::frontend {

// Takes the voices of the machine's sound cards to the places that -audiodev names.
class SoundDesk final : public emu::Peer {
public:
    explicit SoundDesk(const RunOptions& options) : options_(options) {}

    // These three throw InputError. Null if the voice leads nowhere.
    emu::SoundSink* openVoice(const std::string& id);
    // Once nothing more can be refused.
    void begin(const emu::Clock& clock);
    void finish();
    bool isInUse() const { return !lines_.empty(); }

    emu::Nanoseconds prepareToWait(const emu::InputQueue& inputs, std::vector<pollfd>& descriptors) override;
    void exchange(emu::InputQueue& inputs) override;

private:
    struct Line {
        std::string id;
        std::unique_ptr<emu::SoundOutput> output;
        std::optional<emu::Mixer> mixer;
    };

    AudioSpec specFor(const std::string& id) const;
    std::unique_ptr<emu::SoundOutput> open(const AudioSpec& spec);

    const RunOptions& options_;
    const emu::Clock* clock_ = nullptr;
    std::list<Line> lines_;
    std::string warning_;
};

}  // namespace glassbox::frontend
