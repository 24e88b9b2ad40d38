"""Sample files, as a curator would bring them. The texts are the demo's, and the votes are simulated."""

import csv
import io
import random
import tomllib

from PIL import Image, PngImagePlugin

from tests.support.builders import write_jsonl
from tests.support.site import CHECKOUT

DEMO = tomllib.loads((CHECKOUT / "arena/demo/content.toml").read_text("utf-8"))
WRITERS = list(DEMO["models"])
# Each has a format and a size of its own, which would give it away.
PAINTERS = {"Ochre": ("png", 1024), "Umber": ("jpg", 512), "Sienna": ("webp", 768), "Viridian": ("png", 640)}
# In log-odds, strongest first.
STRENGTHS = {"heron": 1.5, "otter": 0.5, "lynx": -0.5, "newt": -1.5}


def questions():
    """Every third one has a second turn."""
    rows = []
    for number, prompt in enumerate(DEMO["prompts"]):
        turns = [prompt["text"], "Now say that in one line."] if number % 3 == 0 else [prompt["text"]]
        rows.append({"question_id": 81 + number, "category": prompt["category"], "turns": turns})
    return rows


def answers(model):
    rows = []
    for question, prompt in zip(questions(), DEMO["prompts"], strict=True):
        if model in prompt["answers"]:
            text = prompt["answers"][model]
            turns = [text, text.strip().splitlines()[-1]][: len(question["turns"])]
            choices = [{"index": 0, "turns": turns}]
            rows.append({"question_id": question["question_id"], "model_id": model, "choices": choices})
    return rows


def write_texts(folder):
    """question.jsonl, answers/MODEL.jsonl and translations/de.jsonl, in MT-Bench's layout."""
    write_jsonl(folder / "question.jsonl", questions())
    for model in WRITERS:
        write_jsonl(folder / f"answers/{model}.jsonl", answers(model))
    german = [row | {"turns": [f"Auf Deutsch: {turn}" for turn in row["turns"]]} for row in questions()]
    write_jsonl(folder / "translations/de.jsonl", german)
    return folder


def write_pictures(folder):
    """prompts.csv, and for each of its two prompts a folder with a picture of noise by each painter."""
    for prompt in "01":
        (folder / prompt).mkdir(parents=True)
        for painter, (suffix, size) in PAINTERS.items():
            noise = random.Random(prompt + painter).randbytes(3 * 16 * 16)
            picture = Image.frombytes("RGB", (16, 16), noise).resize((size, size))
            signature = PngImagePlugin.PngInfo()
            signature.add_text("Software", painter)
            picture.save(folder / prompt / f"{painter}.{suffix}", pnginfo=signature, comment=painter)
    (folder / "prompts.csv").write_text("id,prompt\n0,A storm of colours\n1,Another storm\n")
    return folder


def write_comparisons(path):
    """1,300 votes in LLMFAO's layout. Twelve workers follow STRENGTHS, and one always picks the left."""
    chance, text = random.Random(1), io.StringIO()
    table = csv.writer(text)
    table.writerow(["id", "prompt", "model_x", "model_y", "worker", "winner", "left", "right"])
    for number in range(1300):
        worker = number % 13
        left, right = chance.sample(list(STRENGTHS), 2)
        odds = 2.718 ** (STRENGTHS[left] - STRENGTHS[right])
        winner = "left" if worker == 0 or chance.random() < odds / (1 + odds) else "right"
        numbers = [list(STRENGTHS).index(model) for model in (left, right)]
        table.writerow([number, chance.randrange(40), *numbers, worker, winner, left, right])
    path.write_text(text.getvalue())
    return path
