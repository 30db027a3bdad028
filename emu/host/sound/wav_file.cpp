#include "emu/host/sound/wav_file.h"

#include <unistd.h>

#include <cstring>

namespace glassbox::emu {

namespace {

constexpr u32 kHeaderBytes = 44, kMostDataBytes = UINT32_MAX - kHeaderBytes;

void append(std::vector<u8>& bytes, unsigned width, u32 value) {
    for (unsigned index = 0; index < width; ++index) {
        bytes.push_back(value >> 8 * index);
    }
}

}  // namespace

std::vector<u8> WavFile::header(u32 dataBytes) const {
    constexpr u32 kFormatBytes = 16, kPcm = 1;
    std::vector<u8> bytes;
    const auto chunk = [&bytes](std::string_view names, u32 size) {
        bytes.insert(bytes.end(), names.begin(), names.end());
        append(bytes, 4, size);
    };
    chunk("RIFF", kHeaderBytes - 8 + dataBytes);
    chunk("WAVEfmt ", kFormatBytes);
    append(bytes, 2, kPcm);
    append(bytes, 2, channels_);
    append(bytes, 4, rate_);
    append(bytes, 4, rate_ * channels_ * bytes_);
    append(bytes, 2, channels_ * bytes_);
    append(bytes, 2, 8 * bytes_);
    chunk("data", dataBytes);
    return bytes;
}

// The header in a pipe cannot be mended later, so it promises all that there could be.
void WavFile::begin() {
    file_.empty();
    file_.write(header(lseek(file_.descriptor(), 0, SEEK_CUR) < 0 ? kMostDataBytes : 0));
}

void WavFile::write(std::span<const Sample> samples) {
    if (!failure_.empty()) {
        return;
    }
    std::vector<u8> data;
    const auto add = [&](i32 level) {
        const u32 wide = static_cast<u32>(level) << 16;
        append(data, bytes_, bytes_ == 1 ? wide >> 24 ^ 0x80 : wide >> (32 - 8 * bytes_));
    };
    for (const Sample& sample : samples) {
        add(channels_ == 1 ? (sample.left + sample.right) / 2 : sample.left);
        if (channels_ == 2) {
            add(sample.right);
        }
    }
    if (data.size() > kMostDataBytes - dataBytes_) {
        failure_ = "a WAV file holds no more than 4 GiB";
    } else if (!writeAll(file_.descriptor(), data) ||
               (pwrite(file_.descriptor(), header(dataBytes_ += data.size()).data(), kHeaderBytes, 0) < 0 &&
                errno != ESPIPE)) {
        failure_ = std::strerror(errno);
    }
}

void WavFile::finish() {
    if (!failure_.empty()) {
        file_.fail(failure_);
    }
}

}  // namespace glassbox::emu
