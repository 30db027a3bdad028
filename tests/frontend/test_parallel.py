"""CPUs on several threads, and --chaos."""

import os
import re

from debian import GUESTS, boot_debian, needs_guests
from gdb_harness import GdbTest
from harness import ENGINES, GLASSBOX, ProgramTest, Result, boot, count, execute, glassbox, rom
from test_time_travel import digest_of

THREADS = ("-accel", "tcg,thread=multi")


class Parallel(GdbTest):
    def record(self, cpus: int, *flags: object) -> Result:
        self.recording = self.folder / "recording"
        more = ("--record", self.recording, "--digest", "--stats")
        result = boot(rom("parallel.elf"), "-smp", cpus, *THREADS, *more, *flags)
        self.assert_prints(result, b"ok\n")
        self.assertGreater(count(result, "steps apart"), 0)
        return result

    def test_a_run_replays_on_either_engine_and_on_one_core(self) -> None:
        core = min(os.sched_getaffinity(0))
        for cpus, recorded_on in ((2, "jit"), (2, "interpreter"), (3, "jit")):
            first = self.record(cpus, "--engine", recorded_on)
            for engine in ENGINES:
                with self.subTest(cpus=cpus, recorded_on=recorded_on, engine=engine):
                    replay = ("run", "--replay", self.recording, "--engine", engine)
                    again = execute("taskset", "-c", core, GLASSBOX, *replay)
                    self.assert_prints(again, b"ok\n")
                    self.assertEqual(digest_of(again), digest_of(first))

    def test_a_replay_can_be_saved_at_any_step(self) -> None:
        steps = count(self.record(2), "steps")
        snapshot = self.folder / "snapshot"
        for stop in (steps // 2, steps * 3 // 4):
            # The turns that have been read are in the snapshot, and go on from there.
            end = ("--stop-after", stop + 1000, "--digest")
            glassbox("run", "--replay", self.recording, "--stop-after", stop, "--save", snapshot)
            restored = glassbox("run", "--restore", snapshot, *end)
            self.assertIn(b"steps=%d " % (stop + 1000), restored.stderr)
            self.assert_prints(glassbox("run", "--restore", snapshot, *THREADS), b"ok\n")

    def test_going_back_comes_to_the_same_state(self) -> None:
        steps = count(self.record(2), "steps")
        look = "monitor info registers"
        commands = (f"monitor step {steps // 2}", look, f"monitor step {steps - 5}", look)
        target = self.serve("--replay", self.recording)
        output = self.start_gdb(target, (*commands, *commands, "kill")).communicate()[0]
        seen = re.findall(rb"x19 +(\w{16})", output)
        self.assertEqual(len(set(seen)), 2, output)
        self.assertEqual(seen[:2], seen[2:])

    def test_these_flags_make_the_cpus_take_turns(self) -> None:
        for flags in (("-accel", "tcg,thread=single"), ("-seed", 1, *THREADS), ("-icount", 0, *THREADS)):
            result = boot(rom("parallel.elf"), "-smp", 2, "--stats", *flags)
            self.assert_prints(result, b"ok\n")
            self.assertEqual((count(result, "steps") > 0, count(result, "steps apart")), (True, 0), flags)

    def test_a_cpu_that_spins_gives_up_its_turn(self) -> None:
        recording = self.folder / "recording"
        for engine in ENGINES:
            flags = ("--engine", engine, "--record", recording, "--digest", "--stats")
            result = boot(rom("relay.elf"), "-smp", 2, *THREADS, *flags)
            self.assert_prints(result, b"ok\n")
            # Its 2,000 passes would take a whole turn each, which has at least 32,768 steps.
            self.assertLess(count(result, "steps"), 20_000_000)
            self.assertEqual(digest_of(glassbox("run", "--replay", recording)), digest_of(result))

    def test_a_limit_of_steps_is_met_exactly(self) -> None:
        result = boot(rom("parallel.elf"), "-smp", 8, *THREADS, "--stop-after", 200_000_001, "--digest")
        self.assertIn(b"steps=200000001 ", result.stderr)

    @needs_guests
    def test_linux_replays_with_a_disk_and_a_network(self) -> None:
        recording = self.folder / "recording"
        script = (
            b"modprobe -a virtio_pci virtio_blk virtio_net; until [ -e /dev/vda ]; do usleep 9000; done\n"
            b"ip link set eth0 up; ip addr add 10.0.2.15/24 dev eth0; ping -c 3 -i 0.1 10.0.2.2 &\n"
            b"for i in 1 2; do head -c 4000000 /dev/vda | gzip -9 | md5sum & done; wait; poweroff -f\n"
        )
        for guest in ("amd64", "arm64"):
            with self.subTest(guest=guest):
                disk = ("-drive", f"file={GUESTS / guest}/disk.img,if=virtio,format=raw,readonly=on")
                card = ("-nic", "user,model=virtio,restrict=on")
                more = ("--record", recording, "--digest", "--stats")
                first = boot_debian(guest, "-smp", 2, *THREADS, *disk, *card, *more, typed=script)
                self.assertIn(b"3 packets received", first.stdout)
                self.assertGreater(count(first, "steps apart"), 0)
                again = glassbox("run", "--replay", recording)
                self.assertEqual((again.returncode, again.stdout), (0, first.stdout), again.stderr)
                self.assertEqual(digest_of(again), digest_of(first))


@needs_guests
class Topology(ProgramTest):
    def test_linux_finds_the_cpus_where_the_flag_puts_them(self) -> None:
        script = (
            b"cd /sys/devices/system/cpu; "
            b"echo seen $(cat online cpu17/topology/thread_siblings_list cpu17/topology/core_siblings_list); "
            b"poweroff -f\n"
        )
        for guest, model in (("amd64", "max,vendor=GenuineIntel"), ("arm64", "cortex-a72")):
            with self.subTest(guest=guest):
                cpus = ("-smp", "18,sockets=3,cores=3,threads=2", "-cpu", model)
                self.assertIn(b"seen 0-17 16-17 12-17", boot_debian(guest, *cpus, typed=script).stdout)


class Chaos(ProgramTest):
    def race(self, *flags: object) -> Result:
        return boot(rom("race.elf"), "-smp", 2, "--digest", *flags)

    def test_it_finds_a_race_and_the_seed_repeats_it(self) -> None:
        seeds = range(1, 101)
        seed = next(seed for seed in seeds if self.race("--chaos", "-seed", seed).stdout == b"duplicate\n")
        self.assert_prints(self.race("-seed", seed), b"ok\n")
        runs = [self.race("--chaos", "-seed", seed, "--engine", engine) for engine in ENGINES]
        self.assertEqual({(run.stdout, run.stderr) for run in runs}, {(b"duplicate\n", runs[0].stderr)})

    def test_a_snapshot_goes_on_in_the_same_chaos(self) -> None:
        snapshot = self.folder / "snapshot"
        self.race("--chaos", "-seed", 5, "--stop-after", 3000, "--save", snapshot)
        rest = glassbox("run", "--restore", snapshot, "--digest")
        self.assertEqual(digest_of(rest), digest_of(self.race("--chaos", "-seed", 5)))

    def test_seeds_can_be_tried_on_a_snapshot(self) -> None:
        snapshot = self.folder / "snapshot"
        self.race("-seed", 1, "--stop-after", 3, "--save", snapshot)
        runs = (glassbox("run", "--restore", snapshot, "--chaos", "-seed", seed) for seed in range(1, 101))
        self.assertTrue(any(run.stdout == b"duplicate\n" for run in runs))

    def test_it_needs_a_seed(self) -> None:
        self.assert_refused(self.race("--chaos"), "--chaos needs -seed")
