#include "frontend/gui/shell/speakers.h"

#include <SDL.h>

#include <vector>

#include "emu/base/input_error.h"

namespace glassbox::gui {

namespace {

// In milliseconds. Sound comes in bursts, so playing starts a little behind it. A guest that is ahead of real
// time loses sound, and is never held up.
constexpr u32 kLead = 50, kLongestQueue = 400;

class Speakers final : public emu::SoundOutput {
public:
    explicit Speakers(u32 rate) : rate_(rate) {
        SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
        const SDL_AudioSpec wanted{
            .freq = static_cast<int>(rate), .format = AUDIO_S16SYS, .channels = 2, .samples = 512};
        if (SDL_InitSubSystem(SDL_INIT_AUDIO) == 0) {
            device_ = SDL_OpenAudioDevice(nullptr, 0, &wanted, nullptr, 0);
        }
        if (device_ == 0) {
            throw emu::InputError(std::string("cannot open the host's sound: ") + SDL_GetError());
        }
        SDL_PauseAudioDevice(device_, 0);
    }
    Speakers(const Speakers&) = delete;
    Speakers& operator=(const Speakers&) = delete;
    ~Speakers() override {
        SDL_CloseAudioDevice(device_);
        SDL_QuitSubSystem(SDL_INIT_AUDIO);
    }

    void write(std::span<const emu::Sample> samples) override {
        if (SDL_GetQueuedAudioSize(device_) == 0) {
            queue(std::vector<emu::Sample>(rate_ * kLead / 1000));
        }
        if (queuedMilliseconds() < kLongestQueue) {
            queue(samples);
        }
    }
    void finish() override {
        if (const u32 left = queuedMilliseconds(); left != 0) {
            SDL_Delay(left + kLead);
        }
    }

private:
    void queue(std::span<const emu::Sample> samples) const {
        SDL_QueueAudio(device_, samples.data(), samples.size_bytes());
    }
    u32 queuedMilliseconds() const {
        return SDL_GetQueuedAudioSize(device_) / sizeof(emu::Sample) * 1000 / rate_;
    }

    const u32 rate_;
    SDL_AudioDeviceID device_ = 0;
};

}  // namespace

std::unique_ptr<emu::SoundOutput> openSdlSpeakers(u32 rate) { return std::make_unique<Speakers>(rate); }

}  // namespace glassbox::gui
