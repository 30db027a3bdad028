"""What pip calls to build the Python package (PEP 517). It downloads nothing, as all comes from Debian."""

import base64
import hashlib
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def read_version() -> str:
    found = re.search(r"project\(glassbox VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert found is not None
    return found[1]


def build_package(build: Path) -> Path:
    """Returns the folder of the package, with the library in it."""
    settings = ("TESTS", "WINDOW", "WERROR")
    configure = ["-S", str(ROOT), "-B", str(build), "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release"]
    configure += [f"-DPython3_EXECUTABLE={sys.executable}", *(f"-DGLASSBOX_{name}=OFF" for name in settings)]
    install = ["--install", str(build), "--component", "python", "--strip", "--prefix", str(build / "root")]
    for command in (configure, ["--build", str(build), "--target", "glassbox_python"], install):
        subprocess.run(["cmake", *command], check=True)
    package = build / "root/lib/python3/dist-packages/glassbox"
    shutil.copy(build / "libglassbox.so.0", package)
    return package


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python}-{python}-{re.sub('[-.]', '_', sysconfig.get_platform())}"
    version = read_version()
    info = f"glassbox-{version}.dist-info"
    with tempfile.TemporaryDirectory() as build:
        files = {f"glassbox/{path.name}": path.read_bytes() for path in build_package(Path(build)).iterdir()}
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: glassbox\nVersion: {version}\nRequires-Python: >=3.11\n"
        "Summary: Fast, exact and inspectable emulator of Arm and x86 machines\n"
    ).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: glassbox\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    record = "".join(record_line(name, contents) for name, contents in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel_name = f"glassbox-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, contents in files.items():
            wheel.writestr(name, contents)
    return wheel_name
