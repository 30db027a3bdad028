"""-audiodev. The guest is roms-test/sectors/tune.asm."""

import array
import contextlib
import itertools
import wave

from gdb_harness import GdbTest
from harness import GLASSBOX, execute, glassbox, rom
from notebook import EXIT_PORT

TUNE = ("-m", 4, "-vga", "none", *EXIT_PORT, "-snapshot", rom("sectors/tune.img"))
RUN = ("run", "-display", "none", "-seed", 1, *TUNE)
SPEAKER = ("-M", "pc,pcspk-audiodev=a")
WAV = ("-audiodev", "wav,id=a,path=out.wav")
TONE_SECONDS = 4 * 65536 / 1193182


def tones(data: bytes, rate: int = 44100, channels: int = 2) -> list[tuple[int, float]]:
    """Each run of like periods: its frequency, to the nearest 100 Hz, and its length in seconds."""
    levels = array.array("h", data)[::channels]
    rises = [index for index in range(1, len(levels)) if levels[index - 1] < 0 <= levels[index]]
    periods = (after - before for before, after in itertools.pairwise(rises))
    groups = itertools.groupby(periods, lambda period: round(rate / period / 100))
    runs = ((hertz, sum(run) / rate) for hertz, run in groups)
    return [(100 * hertz, seconds) for hertz, seconds in runs if seconds > 0.02]


class Sound(GdbTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))

    def assert_tune(self, rate: int = 44100, channels: int = 2) -> None:
        with wave.open("out.wav") as file:
            self.assertEqual(file.getparams()[:3], (channels, 2, rate))
            heard = tones(file.readframes(file.getnframes()), rate, channels)
        self.assertEqual([hertz for hertz, _ in heard], [1000, 500])
        for _, seconds in heard:
            self.assertAlmostEqual(seconds, TONE_SECONDS, delta=0.01)

    def test_the_file_has_the_tune_at_any_rate(self) -> None:
        audio = "wav,model=pcspk,path=out.wav,out.frequency=48000,out.channels=1"
        self.assertEqual(glassbox(*RUN, "-audio", audio).stderr, b"")
        self.assert_tune(48000, 1)

    def test_a_replay_has_the_same_digest_with_or_without_the_sound(self) -> None:
        first = glassbox(*RUN, *SPEAKER, *WAV, "--record", "run", "--digest")
        self.assert_tune()
        for flags in ((), ("-audiodev", "wav,id=a,path=again.wav")):
            self.assertEqual(glassbox("run", "--replay", "run", *flags).stderr, first.stderr)
        self.assertEqual((self.folder / "again.wav").read_bytes(), (self.folder / "out.wav").read_bytes())

    def test_going_back_repeats_nothing(self) -> None:
        self.converse(
            self.serve("-seed", 1, *TUNE, *SPEAKER, *WAV),
            rom("sectors/tune.elf"),
            ("break *high_tone", "Breakpoint 1"),
            ("tbreak *played", "breakpoint 2"),
            ("continue", "Breakpoint 1, "),
            ("continue", "breakpoint 2, "),
            ("reverse-continue", "Breakpoint 1, "),
            ("delete", r"\A"),
            ("break *played", "Breakpoint 3"),
            ("continue", "Breakpoint 3, "),
            ("kill", "killed"),
        )
        self.machine.wait()
        self.assert_tune()

    def test_sdl_gets_the_tune(self) -> None:
        sdl = ("env", "SDL_AUDIODRIVER=disk", "SDL_DISKAUDIOFILE=raw")
        execute(*sdl, GLASSBOX, *RUN, *SPEAKER, "-audiodev", "pa,id=a")
        self.assertEqual(tones((self.folder / "raw").read_bytes())[0][0], 1000)

    def test_a_host_without_sound_gets_a_warning(self) -> None:
        run = (GLASSBOX, *RUN, *SPEAKER, "-audiodev", "sdl,id=a")
        result = execute("env", "SDL_AUDIODRIVER=absent", *run)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, rb"\Aglassbox: cannot open the host's sound: .*without sound\n\Z")

    def test_mistakes_are_named_and_cost_no_file(self) -> None:
        kept = self.save("out.wav", b"kept")
        for flags, cause in (
            ("-audiodev spice,id=b", '"driver=spice" is not supported'),
            ("-audiodev none", "it needs id="),
            ("-audiodev none,id=a", "that id already"),
            ("-device AC97,audiodev=aa", 'no -audiodev has the id "aa"'),
            ("-device hda-output", "needs -device intel-hda"),
            ("-device intel-hda -device hda-output,cad=1 -device hda-micro,cad=1", "address 1 is not free"),
            ("-audio none,model=gus", 'the model "gus" is not supported'),
            ("-device sb16,irq=4", "irq= must be"),
            ("-device sb16 -device sb16", "port 0x224 is taken"),
            ("-device sb16 -fda out.wav", 'the sound file "out.wav" would overwrite the disk image'),
            ("-device sb16 -audio wav,path=/dev/full", "No space left"),
        ):
            with self.subTest(flags):
                self.assert_refused(glassbox(*RUN, *WAV, *flags.split()), cause)
                self.assertEqual(kept.read_bytes(), b"kept")
