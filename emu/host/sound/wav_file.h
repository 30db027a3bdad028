#pragma once

#include "emu/host/file.h"
#include "emu/host/sound/sound_output.h"

namespace glassbox::emu {

// A WAV file of PCM samples. Its header is right after each write, so it can be played however the run ends.
class WavFile final : public SoundOutput {
public:
    static constexpr std::string_view kRole = "sound file";

    // It takes 1 or 2 channels, of 8, 16 or 32 bits. The file keeps what it holds until begin().
    WavFile(const std::string& path, u32 rate, u32 channels, u32 bits)
        : file_(kRole, path, File::Mode::Write), rate_(rate), channels_(channels), bytes_(bits / 8) {}

    void begin() override;
    void write(std::span<const Sample> samples) override;
    void finish() override;

private:
    std::vector<u8> header(u32 dataBytes) const;

    File file_;
    const u32 rate_, channels_, bytes_;
    u32 dataBytes_ = 0;
    std::string failure_;  // After one, nothing more is written.
};

}  // namespace glassbox::emu
