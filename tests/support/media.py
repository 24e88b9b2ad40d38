"""Small pictures and recordings, made on the spot."""

import io
import subprocess

from PIL import Image

from tests.support.services import program


def picture(colour="red", size=(40, 40), kind="PNG", **options):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, kind, **options)
    return file.getvalue()


def ffmpeg(*arguments):
    """Its log."""
    command = [program("ffmpeg"), "-nostdin", "-y", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def recording(path, *sources, options=()):
    """`sources` are ffmpeg's generators, such as "sine=d=1"."""
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = [argument for source in sources for argument in ("-f", "lavfi", "-i", source)]
    ffmpeg(*inputs, "-metadata", "title=Made by Acme", *options, path)
    return path


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
