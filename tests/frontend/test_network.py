"""Debian's drivers on the user network. All that they talk to is the test's own, on loopback."""

import hashlib
import random
import re
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from subprocess import PIPE

from debian import GUESTS, boot_debian, guest_flags, needs_guests
from harness import PATIENCE, ProgramTest, boot, execute, glassbox, read_until, rom

DATA = random.Random(1).randbytes(2_000_000)
DRIVERS = b"modprobe -a virtio_pci virtio_mmio virtio_net virtio_blk e1000; ip link set eth0 up\n"
ADDRESS = b"ip addr add 10.0.2.15/24 dev eth0\n"


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        digest = hashlib.md5(self.rfile.read(int(self.headers["Content-Length"]))).hexdigest()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"got {digest}\n".encode())

    def log_message(self, *_: object) -> None:
        pass


@needs_guests
class Network(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.save("data", DATA)
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), partial(Handler, directory=self.folder)))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.port = server.server_port

    def test_the_usual_card_gets_a_lease_and_moves_data_both_ways(self) -> None:
        text = "".join(f"{number}\n" for number in range(1, 200_001)).encode()
        script = DRIVERS + (
            b"udhcpc -q -n -t 20 -T 1 -s /busybox/true; " + ADDRESS +
            b"wget -q -O - http://10.0.2.2:%d/data | md5sum; seq 200000 > text\n"
            b"wget -q -O - --post-file text http://10.0.2.2:%d/; poweroff -f\n" % (self.port, self.port)
        )
        for guest in ("arm64", "amd64"):
            with self.subTest(guest=guest):
                output = boot_debian(guest, "-nic", "user", typed=script).stdout.decode()
                self.assertIn("lease of 10.0.2.15 obtained from 10.0.2.2", output)
                self.assertIn(hashlib.md5(DATA).hexdigest(), output)
                self.assertIn("got " + hashlib.md5(text).hexdigest(), output)

    def test_guestfwd_leads_to_a_stream_or_to_a_command(self) -> None:
        script = DRIVERS + ADDRESS + (
            b"wget -q -O - http://10.0.2.100/data | md5sum; nc 10.0.2.4 7 -e sh -c 'cat >&2'; poweroff -f\n"
        )
        rules = f"guestfwd=tcp:10.0.2.100:80-tcp:127.0.0.1:{self.port},guestfwd=::7-cmd:echo answer"
        output = boot_debian("arm64", "-nic", f"user,restrict=on,{rules}", typed=script).stdout.decode()
        self.assertIn(hashlib.md5(DATA).hexdigest(), output)
        self.assertIn("answer", output)

    def test_the_card_that_nobody_asked_for_cannot_reach_loopback(self) -> None:
        script = DRIVERS + ADDRESS + (
            b"ip route add default via 10.0.2.2; ip addr add fec0::15/64 dev eth0; ping -c 1 -w 60 10.0.2.2\n"
            b"echo 1 > /proc/sys/net/ipv4/conf/eth0/route_localnet; ip route add 127.0.0.1 via 10.0.2.2\n"
            b"for host in 10.0.2.2 10.0.2.3 10.0.2.9 127.0.0.1; do\n"
            b"timeout 2 wget -q -O - http://$host:%d/data | wc -c | sed s/^/size=/; done; poweroff -f\n"
        ) % self.port
        snapshot = self.folder / "snapshot"
        boot_debian("arm64", "--stop-after", 1000, "--save", snapshot)
        for result, notice in (
            (boot_debian("arm64", typed=script), b"the host's loopback"),
            (glassbox("run", "--restore", snapshot, typed=script), b"a restored machine"),
        ):
            self.assertIn(b"1 packets received", result.stdout)
            self.assertEqual(re.findall(rb"size=(\d+)", result.stdout), [b"0"] * 4)
            self.assertRegex(result.stderr, rb"\Aglassbox: [^\n]*%b[^\n]* add -nic user\n\Z" % notice)
        allowed = glassbox("run", "--restore", snapshot, "-nic", "user", typed=script)
        self.assertIn(b"size=%d" % len(DATA), allowed.stdout)

    def test_a_restricted_guest_is_reached_only_through_hostfwd(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        script = DRIVERS + ADDRESS + (
            b"timeout 1 wget -O data http://10.0.2.2:%d/data; echo size=$(cat data | wc -c)\n"
            b"cat /sys/class/net/eth0/address; (sleep 1; echo $((6 * 7))!) & nc -l -p 7 -e rev; poweroff -f\n"
        ) % self.port
        nic = f"user,model=e1000,mac=02:00:00:00:00:2a,restrict=on,hostfwd=tcp::{port}-:7"
        flags = ("-nographic", "-nic", nic, *map(str, guest_flags("arm64")))
        with self.save("script", script).open() as typed:
            machine = self.start(GUESTS / "arm64/kernel", *flags, stdin=typed, stdout=PIPE)
        assert machine.stdout
        output = read_until(machine.stdout.fileno(), b"42!")
        self.assertRegex(output, rb"(?s)size=0\r.*02:00:00:00:00:2a")
        self.assertRegex(execute("cat", "/proc/net/tcp").stdout.decode(), f"0100007F:{port:04X} 0+:0+ 0A")
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as line:
            line.sendall(b"drawer\n")
            line.shutdown(socket.SHUT_WR)
            self.assertEqual(line.makefile().read(), "reward\n")

    def test_four_cpus_with_a_disk_and_traffic_replay(self) -> None:
        recording, image = self.folder / "recording", self.save("disk.img", bytes(4 << 20))
        script = DRIVERS + ADDRESS + (
            b"for n in 1 2 3; do wget -q -O $n http://10.0.2.2:%d/data & done; wait\n"
            b"dd if=2 of=/dev/vda conv=fsync; md5sum 1; echo cpus=$(nproc); poweroff -f\n" % self.port
        )
        flags = ("-smp", 4, "-drive", f"file={image},format=raw,if=virtio", "-net", "nic", "-net", "user")
        first = boot_debian("arm64", *flags, "--record", recording, "--digest", typed=script)
        self.assertRegex(first.stdout.decode(), hashlib.md5(DATA).hexdigest() + r"\s+1\s+cpus=4")
        self.assertEqual(image.read_bytes()[: len(DATA)], DATA)
        image.unlink()
        (self.folder / "data").unlink()
        again = glassbox("run", "--replay", recording)
        self.assertEqual((again.returncode, again.stdout, again.stderr), (0, first.stdout, first.stderr))

    def test_a_port_that_is_taken_is_refused(self) -> None:
        result = boot(rom("hello.elf"), "-nic", f"user,hostfwd=tcp::{self.port}-:22")
        self.assert_refused(result, f"cannot listen on 127.0.0.1:{self.port}: Address already in use")
