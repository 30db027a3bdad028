#include "frontend/session/session.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "devices/boards/dropped_features.h"
#include "emu/debug/text.h"
#include "emu/machine/digest.h"
#include "frontend/base/screenshot.h"
#include "frontend/commands/panel.h"

namespace glassbox::frontend {

namespace {

using Verdict = emu::Referee::Verdict;

ExitStatus statusOf(Verdict verdict) {
    switch (verdict) {
        case Verdict::Pass: return ExitStatus::Success;
        case Verdict::Fail: return ExitStatus::GuestFailed;
        default: return ExitStatus::TimedOut;
    }
}

std::string_view explainFence(emu::NetworkSpec::Fence fence) {
    return fence == emu::NetworkSpec::Fence::Loopback
               ? "the guest tried to reach the host's loopback, which the default network card may not; to "
                 "allow it, add -nic user"
               : "the guest tried to use the network, which a restored machine may not unless a flag names "
                 "one; "
                 "to allow it, add -nic user";
}

}  // namespace

Session::Session(RunOptions options)
    : options_(std::move(options)),
      referee_(options_.rules,
               [this](Verdict verdict) { machine_->dismiss(static_cast<u8>(statusOf(verdict))); }),
      host_(options_.host, referee_),
      archivist_(options_, host_),
      shell_(claims()),
      monitor_(shell_, options_.face == Face::Plain),
      consoles_(options_, host_, monitor_, qmp_,
                [this](emu::CharSink& output) -> emu::CharSink& {
                    return archivist_.watch(referee_.watch(output));
                }),
      symbols_(options_),
      observers_(options_, std::bind_front(&Session::symbols, this),
                 std::bind_front(&Session::failToObserve, this)) {
    emu::Engine& engine = options_.config.engine.engine;
    const bool lacksJit = engine == emu::Engine::Jit && !emu::hostSupportsJit();
    if (lacksJit) {
        engine = emu::Engine::Interpreter;
    }
    claimFiles();
    if (options_.face != Face::Library) {
        shell_.snapshots() = {std::bind_front(&Archivist::keep, &archivist_),
                              std::bind_front(&Archivist::returnTo, &archivist_)};
    }
    host_.addPeer(shell_);
    host_.addPeer(monitor_);
    host_.addPeer(qmp_);
    openNetworks();
    options_.config.openVoice = std::bind_front(&Session::openVoice, this);
    machine_ =
        options_.board->build(options_.config, archivist_.watchConsole(referee_.watch(consoles_.serial())));
    symbols_.attach(*machine_);
    reporter_.emplace(*machine_, host_, std::bind_front(&Session::symbols, this), options_.failsOnWarning);
    host_.serve(*machine_, printNotice);
    if (options_.writesPerfMap) {
        writePerfMap(*machine_, symbols());
    }
    openOutputs();
    if (options_.gdb) {
        gdbListener_.emplace("gdb", *options_.gdb);
    }
    archivist_.start(*machine_);
    if (options_.printsStats) {
        profile_.emplace(*machine_);
    }
    control_.emplace(*machine_, archivist_.outside(), options_.control, archivist_.journal());
    openRemoteControls();
    beginOutputs();
    observers_.start(*machine_);
    if (isOnlyADump()) {
        return;
    }
    // Only now, so that bad input still gets one line.
    if (lacksJit) {
        printNotice(kNoJitNotice);
    }
    if (options_.asksForKvm) {
        printNotice("warning: KVM is not used; the CPU is emulated");
    }
    if (const auto dropped = devices::droppedCpuFeatures(*options_.board, options_.config);
        !dropped.empty()) {
        printNotice(fmt::format("warning: the CPU goes without these features, which are not implemented: {}",
                                fmt::join(dropped, " ")));
    }
    archivist_.announce();
    takeOutLostMedia();
    consoles_.begin();
    const bool hasThingsToFinish = options_.config.hasWritableDrive() || sound_.isInUse() ||
                                   !(options_.savePath + options_.recordPath + options_.observed.profileFile +
                                     options_.observed.coverageFile)
                                        .empty();
    if (options_.face == Face::Plain && hasThingsToFinish) {
        host_.addPeer(interruption_.emplace());
    }
}

// The board's own files are claimed as it opens them, which it has done by the end of the first boot.
void Session::claimFiles() {
    using enum emu::FileClaims::Use;
    if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode)) {
        claims().add(Input, "standard input", "/dev/stdin");
    }
    claims().add(Product, "pid file", options_.pidFile);
    claims().add(Product, "screenshot", options_.screenshot);
    claims().add(Product, "dumpdtb", options_.config.dumpDtb);
}

// They keep what they hold until nothing more can be refused.
void Session::openOutputs() {
    if (!options_.screenshot.empty()) {
        if (machine_->display() == nullptr) {
            throw emu::InputError(
                options_.board->family == "pc"
                    ? "--screenshot: with -vga none or -nodefaults there is no screen"
                    : "--screenshot: the machine has no screen; add one, such as -device ramfb");
        }
        screenshot_.emplace("screenshot", options_.screenshot, emu::File::Mode::Write);
    }
    observers_.open();
}

void Session::beginOutputs() {
    sound_.begin(machine_->clock());
    if (sound_.isInUse()) {
        host_.addPeer(sound_);
    }
    if (!options_.pidFile.empty()) {
        const std::string line = fmt::format("{}\n", getpid());
        emu::File{"pid file", options_.pidFile, emu::File::Mode::Create}.write(emu::asBytes(line));
    }
}

void Session::openRemoteControls() {
    const emu::Cpu& cpu = machine_->cpu();
    const char* const arm = cpu.findRegister("x0") ? "aarch64" : "arm";
    qmp::Facts& facts = qmp_.facts();
    facts = {options_.name, cpu.findRegister("rax") ? "x86_64" : arm, options_.config.ramBytes};
    if (const std::optional<emu::Endpoint>& vnc = options_.vnc) {
        host_.addPeer(vnc_.emplace(*vnc, options_.title(), *machine_, shell_));
        facts.vncHost = vnc->path.empty() ? vnc->host : vnc->path;
        facts.vncPort = vnc->port;
    }
    if (!options_.isReplay()) {
        shell_.mediumOpener() = [this](emu::DiskSpec spec) {
            spec.isSnapshot = options_.usesSnapshots;
            return archivist_.openLaterMedium(spec);
        };
    }
}

// A snapshot must not choose a file of the host's for the guest to read.
void Session::takeOutLostMedia() {
    for (devices::Tray* tray : traysOf(*machine_)) {
        if (tray->hasLostMedium() && !options_.isReplay()) {
            printNotice(
                fmt::format("the medium that had been put into {} is not in the snapshot; use the monitor's "
                            "change to put it in again",
                            emu::quote(tray->driveLabel().drive)));
            shell_.post(tray->channel(), tray->offer(nullptr, ""));
        }
    }
}

// A replay holds all that arrived, and must not talk to anyone again.
void Session::openNetworks() {
    for (unsigned index = 0; index < options_.networks.size(); ++index) {
        emu::NetworkLink& link = options_.config.networks[index].link;
        link.channel = emu::channel::kNetwork[index];
        if (!options_.isReplay()) {
            const emu::NetworkSpec& spec = options_.networks[index];
            for (const emu::NetworkSpec::Service& service : spec.services) {
                if (service.stream.kind == emu::StreamSpec::Kind::File) {
                    claims().add(emu::FileClaims::Use::Stream, "guestfwd file", service.stream.path);
                }
            }
            const auto onFence = [&spec] { printNotice(explainFence(spec.fence)); };
            emu::HostNetwork& network = *networks_.emplace_back(
                spec.wire ? emu::openWire(*spec.wire, link.channel)
                          : std::make_unique<emu::UserNetwork>(spec, link.channel, onFence));
            host_.addPeer(network);
            link.sink = &archivist_.watch<emu::FrameSink>(network);
        }
    }
}

emu::SoundSink* Session::openVoice(const std::string& audiodev) {
    emu::SoundSink* voice = sound_.openVoice(audiodev);
    return voice != nullptr ? &archivist_.watch(*voice) : nullptr;
}

void Session::failToObserve(const emu::InputError& failure) {
    if (options_.face != Face::Plain) {
        throw failure;
    }
    noteOutputFailure(failure.what());
    machine_->dismiss(static_cast<u8>(ExitStatus::BadInput));
}

// Only a person who can look at the machine has a use for magic breakpoints, or for a kernel built anew.
std::unique_ptr<emu::Debugger> Session::makeDebugger() {
    emu::Debugger::Options options{.history = archivist_.history(),
                                   .isParallel = options_.config.engine.threads > 1};
    observers_.configure(options);
    if (options_.isDebugged()) {
        options.reloadFiles = [this] {
            const bool hasChanged = archivist_.reloadFiles();
            symbols_.reload();
            return hasChanged;
        };
    }
    auto debugger =
        std::make_unique<emu::Debugger>(control(), std::bind_front(&Session::symbols, this), options);
    debugger->breakpoints().setStopsAtMagic(options_.isDebugged() && options_.stopsAtMagicBreakpoints);
    return debugger;
}

// Output that cannot be written ends the run, but must not cost its snapshot or the end of its recording.
void Session::requireOutput() {
    try {
        host_.flush();
    } catch (const emu::StreamError& failure) {
        outputFailure_ = failure.what();
    }
    if (!outputFailure_.empty()) {
        archivist_.conclude(ExitStatus::BadInput);
        throw emu::InputError(outputFailure_);
    }
}

// The last line is whole only if the guest itself ended the run.
ExitStatus Session::reportVerdict(const emu::RunStop& stop) {
    if (reporter_->conclude()) {
        printNotice("a warning fails the run, as --fail-on-warning asks");
        return ExitStatus::GuestFailed;
    }
    const ExitStatus status = exitStatusOf(stop);
    if (stop.isCutShort) {
        referee_.judgeUnfinishedLines();
    } else {
        referee_.finishLines();
    }
    if (const std::optional<Verdict> verdict = referee_.verdict()) {
        if (verdict != Verdict::Pass) {
            reporter_->printStall(verdict == Verdict::Fail ? "the guest's output matches --fail-on"
                                                           : "timed out");
        }
        return statusOf(*verdict);
    }
    if (options_.rules.passOn.empty()) {
        return status;
    }
    printNotice("the run ended with no match for --pass-on");
    return status == ExitStatus::Success ? ExitStatus::GuestFailed : status;
}

ExitStatus Session::conclude(const emu::RunStop& stop) {
    requireOutput();
    if (const std::string farewell = shell_.farewell(); !farewell.empty()) {
        printNotice(farewell);
    }
    if (stop.cause == emu::RunStop::Cause::Departed) {
        printNotice(stop.text);
    } else if (stop.cause == emu::RunStop::Cause::Ended && stop.ending == emu::Machine::Ending::Halted) {
        printNotice("the guest has halted for good, short of --stop-after");
    }
    const ExitStatus status = archivist_.conclude(reportVerdict(stop));
    if (screenshot_) {
        screenshot_->empty();
        screenshot_->write(encodeImage(machine_->display()->render(), options_.screenshot));
    }
    observers_.conclude();
    if (profile_) {
        profile_->print();
    }
    if (options_.printsDigest && !archivist_.hasReplayedAll()) {
        printDigest(machine_->steps(), emu::digestOf(*machine_));
    }
    options_.config.media->requireFlushedDisks();
    sound_.finish();
    return status;
}

}  // namespace glassbox::frontend
