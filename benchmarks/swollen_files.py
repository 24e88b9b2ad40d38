"""How soon small files that unpack without bound are refused, and how a large honest import goes.

python -m benchmarks.swollen_files

Each is given to `arena import_prompts` in a process of its own. The baseline is a file with one prompt.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ARENA = Path(sys.executable).with_name("arena")
MANY = 33_000  # more than SQLite takes in one statement


def write_files(folder: Path) -> None:
    from PIL import Image

    from tests.support import swollen

    (folder / "baseline.csv").write_text("prompt\nOne\n")
    for make in swollen.ALL:
        make(folder)
    swollen.spaces(folder, gigabytes=5)
    (folder / "pictures").mkdir()
    Image.new("1", (60_000_000, 1)).save(folder / "pictures/line.png")
    (folder / "line.csv").write_text("prompt,image\nWhat is this?,pictures/line.png\n")
    (folder / "many.csv").write_text("prompt\n" + "".join(f"Question {number}\n" for number in range(MANY)))


def measure(path: Path, environment: dict[str, str]) -> str:
    command = [ARENA, "import_prompts", path, "--set", path.stem, "--approve"]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        assert child.stdout
        said = child.stdout.read().decode().replace(f"{path.parent}/", "").splitlines()[-1]
        _, _, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    return (
        f"{path.name}, {path.stat().st_size:,} bytes: {seconds:.1f} s, {usage.ru_maxrss // 1024} MB. {said}"
    )


def main() -> None:
    with TemporaryDirectory() as files, TemporaryDirectory() as data:
        # Elsewhere, as a child's peak memory starts from its parent's.
        writer = multiprocessing.get_context("spawn").Process(target=write_files, args=[Path(files)])
        writer.start()
        writer.join()
        environment = {"PATH": os.environ["PATH"], "ARENA_DATA_DIR": data}
        subprocess.run([ARENA, "migrate", "--verbosity", "0"], env=environment, check=True)
        for path in sorted(Path(files).glob("*.*")):
            print(measure(path, environment))


if __name__ == "__main__":
    main()
