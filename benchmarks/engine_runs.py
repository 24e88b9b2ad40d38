"""Installing a tool in an environment of its own, and measuring a command. Linux only: it reads /proc."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.simulated_votes import Shape, write_simulated_dump

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / ".work"
DISTURBED_CORES = 0.15


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak, of the command and its child processes together
    other_cores: float  # how many cores the rest of the machine kept busy meanwhile

    @property
    def disturbed(self) -> bool:
        return self.other_cores > DISTURBED_CORES


def environment(name: str, *requirements: str, python: str = sys.executable) -> Path:
    """The bin folder of a virtual environment with these installed by pip."""
    folder = WORK / name
    if not folder.exists():
        subprocess.run([python, "-m", "venv", folder], check=True)
    pip = [folder / "bin" / "python", "-m", "pip", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-qq", *requirements], check=True)
    return folder / "bin"


def simulated_dump(shape: Shape) -> Path:
    folder = WORK / shape.label
    if not folder.exists():
        unfinished = WORK / f"{shape.label}.part"
        write_simulated_dump(unfinished, shape)
        unfinished.rename(folder)
    return folder


def wait_for_quiet(seconds: int) -> None:
    for _ in range(seconds):
        busy = _busy_seconds()
        time.sleep(1)
        if _busy_seconds() - busy <= DISTURBED_CORES:
            return


def measure(command: list[str | Path], folder: Path) -> Run:
    peak, finished = [0], threading.Event()

    def watch(pid: int) -> None:
        while not finished.wait(0.02):
            peak[0] = max(peak[0], _resident_bytes(pid), _high_water_bytes(pid))

    busy, own, start = _busy_seconds(), sum(os.times()[:4]), time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        threading.Thread(target=watch, args=[process.pid]).start()
        _, status = os.waitpid(process.pid, 0)
    seconds = time.perf_counter() - start
    finished.set()
    if status:
        raise SystemExit(f"{command[0]} failed")
    others = _busy_seconds() - busy - (sum(os.times()[:4]) - own)
    return Run(seconds, peak[0] / 1e6, max(others / seconds, 0))


def _resident_bytes(pid: int) -> int:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGESIZE") + sum(_resident_bytes(int(child)) for child in children)
    return 0


def _high_water_bytes(pid: int) -> int:
    """Not `ru_maxrss`, which starts from the size of the process that forked it."""
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


def stolen_seconds() -> float:
    """Processor time that a virtual machine wanted and did not get."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def _busy_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")
