#include "frontend/vnc/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "emu/base/input_error.h"
#include "frontend/base/program.h"

namespace glassbox::frontend::vnc {

namespace {

using namespace std::chrono_literals;

constexpr auto kFramePeriod = 33ms;
// A viewer's first picture is not much older than this.
constexpr auto kUnwatchedPeriod = 500ms;

// The program gets the descriptor as its standard input, and no other of ours.
pid_t spawn(std::vector<std::string> words, int descriptor) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw emu::InputError(
            fmt::format("-vnc: cannot run {}: {}", emu::quote(words[0]), std::strerror(error)));
    }
    return child;
}

template <typename Element>
std::string_view bytesOf(std::span<const Element> elements) {
    return {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()};
}

}  // namespace

Server::Server(emu::Endpoint endpoint, std::string title, emu::Machine& machine, Shell& shell)
    : endpoint_(std::move(endpoint)), title_(std::move(title)), machine_(machine), shell_(shell) {
    start();
}

void Server::start() {
    // The library does not say why it cannot listen. This does, and it removes a socket that was left behind.
    std::ignore = emu::Listener{"VNC", endpoint_};

    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    auto ours = std::make_unique<emu::Socket>(ends[0]);
    std::vector<std::string> words{
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("glassbox-vnc"), title_};
    if (endpoint_.path.empty()) {
        words.insert(words.end(), {endpoint_.host, endpoint_.port});
    } else {
        words.push_back(endpoint_.path);
    }
    child_ = spawn(words, emu::Socket{ends[1]}.descriptor());
    socket_ = std::move(ours);
    if (!receiveReports()) {
        stop();
        throw emu::InputError(fmt::format("-vnc: cannot serve {}", emu::quote(endpoint_.name())));
    }
    sendFrame();
}

void Server::stop() {
    if (socket_ == nullptr) {
        return;
    }
    kill(child_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child_, nullptr, 0));
    if (!endpoint_.path.empty()) {
        unlink(endpoint_.path.c_str());
    }
    socket_.reset();
    unread_.clear();
    shown_.reset();
    viewers_ = 0;
    wantsFrame_ = false;
}

bool Server::receiveReports() {
    const std::string arrived = socket_->receive();
    unread_ += arrived;
    for (; unread_.size() >= sizeof(Report); unread_.erase(0, sizeof(Report))) {
        Report report{};
        std::memcpy(&report, unread_.data(), sizeof report);
        obey(report);
    }
    return !arrived.empty();
}

void Server::obey(const Report& report) {
    const auto [first, second, third] = report.values;
    switch (report.kind) {
        case Report::Kind::Listening:
        case Report::Kind::WantsFrame: wantsFrame_ = true; break;
        case Report::Kind::Viewers:
            viewers_ = first;
            nextLook_ = {};
            place_.reset();
            shell_.post(emu::channel::kKeyboard, keyboard_.releaseAll());
            break;
        case Report::Kind::Symbol:
            shell_.post(emu::channel::kKeyboard, keyboard_.takeSymbol(first, second != 0));
            break;
        case Report::Kind::LinuxKey:
            shell_.post(emu::channel::kKeyboard, keyboard_.takeLinuxKey(first, second != 0));
            break;
        case Report::Kind::Pointer: point(first, second, third); break;
    }
}

void Server::point(u32 x, u32 y, u32 buttons) {
    enum Bit : u8 { kLeft, kMiddle, kRight, kWheelUp, kWheelDown };
    const emu::InputQueue& inputs = machine_.inputs();
    Pointer& pointer = shell_.pointer();
    if (!Pointer::exists(inputs)) {
        return;
    }
    const auto [oldX, oldY] = std::exchange(place_, std::pair{x, y}).value_or(std::pair{x, y});
    if (Pointer::isTablet(inputs)) {
        const auto scaled = [](u32 part, u32 whole) {
            return part * Pointer::kFarEdge / std::max(whole - 1, 1U);
        };
        pointer.pointAt(inputs, scaled(x, size_.width), scaled(y, size_.height));
    } else if (x != oldX || y != oldY) {
        pointer.move(inputs, x - oldX, y - oldY);
    }
    const u8 held = (bitSet(buttons, kLeft) ? Pointer::kLeft : 0) |
                    (bitSet(buttons, kRight) ? Pointer::kRight : 0) |
                    (bitSet(buttons, kMiddle) ? Pointer::kMiddle : 0);
    if (held != pointer.buttons()) {
        pointer.setButtons(inputs, held);
    }
    pointer.turnWheel(inputs, (bitSet(buttons, kWheelUp) ? 1 : 0) - (bitSet(buttons, kWheelDown) ? 1 : 0));
}

// A machine with no screen, or whose screen is off, shows black.
void Server::sendFrame() {
    constexpr unsigned kBlankWidth = 640, kBlankHeight = 480;
    nextLook_ = std::chrono::steady_clock::now() + (viewers_ != 0 ? kFramePeriod : kUnwatchedPeriod);
    emu::Picture picture = machine_.display() != nullptr ? machine_.display()->capture() : emu::Picture{};
    if (shown_ == picture) {
        return;
    }
    emu::Frame frame = picture.renderer != nullptr ? picture.render() : emu::Frame{};
    if (frame.pixels.empty()) {
        frame = {kBlankWidth, kBlankHeight, std::vector<u32>(std::size_t{kBlankWidth} * kBlankHeight)};
    }
    size_ = {frame.width, frame.height};
    socket_->send(bytesOf(std::span<const FrameHeader>{&size_, 1}));
    socket_->send(bytesOf(std::span<const u32>{frame.pixels}));
    shown_ = std::move(picture);
    wantsFrame_ = false;
}

emu::Nanoseconds Server::prepareToWait(const emu::InputQueue& /*inputs*/, std::vector<pollfd>& descriptors) {
    if (socket_ == nullptr) {
        return emu::kNever;
    }
    descriptors.push_back({socket_->descriptor(), POLLIN});
    const emu::Nanoseconds left = nextLook_ - std::chrono::steady_clock::now();
    return wantsFrame_ ? std::max(left, emu::Nanoseconds{0}) : emu::kNever;
}

void Server::exchange(emu::InputQueue& /*inputs*/) {
    if (socket_ != nullptr && socket_->awaitInput(0ms) && !receiveReports()) {
        stop();
        shell_.post(emu::channel::kKeyboard, keyboard_.releaseAll());
        try {
            start();
            printNotice("the VNC server has failed, and has been started again");
        } catch (const emu::InputError& cause) {
            printNotice(fmt::format("the VNC server has failed, and the guest runs on: {}", cause.what()));
        }
    }
    if (wantsFrame_ && std::chrono::steady_clock::now() >= nextLook_) {
        sendFrame();
    }
}

}  // namespace glassbox::frontend::vnc
