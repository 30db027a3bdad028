// Journal: sound, which is heard once however often the machine passes through its time.

#include "emu/time/journal.h"

namespace glassbox::emu {

class Journal::SoundGate final : public SoundSink {
public:
    SoundGate(Journal& journal, SoundSink& output) : journal_(journal), output_(output) {}

    void play(const Sound& sound) override {
        if (journal_.isNewOutput()) {
            output_.play(sound);
        }
    }

private:
    Journal& journal_;
    SoundSink& output_;
};

SoundSink& Journal::watch(SoundSink& output) {
    return *soundGates_.emplace_back(std::make_shared<SoundGate>(*this, output));
}

}  // namespace glassbox::emu
