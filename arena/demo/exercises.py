"""Small exercises for the demo's round, with right and wrong answers in each invented model's manner."""

import random
from collections.abc import Callable
from dataclasses import dataclass

WORDS = [
    "banana",
    "committee",
    "parallel",
    "mississippi",
    "bookkeeper",
    "assessment",
    "referee",
    "coconut",
    "possession",
    "engineer",
    "tomorrow",
    "alfalfa",
    "sleeveless",
    "giggling",
    "rearrange",
    "pepper",
    "indivisible",
    "nonsense",
    "tattoo",
    "cocoon",
    "beekeeper",
    "illegal",
    "dependent",
    "barbarian",
    "statistics",
    "minimum",
    "lullaby",
    "horror",
]


@dataclass(frozen=True)
class Exercise:
    question: str
    right: str
    wrong: str
    method: str


def _percentage(number: int, chance: random.Random) -> Exercise:
    share, whole = chance.choice([5, 15, 20, 35, 40, 75]), 40 + 20 * number
    return Exercise(
        f"What is {share}% of {whole}?",
        str(share * whole // 100),
        str(share * whole // 100 + chance.choice([-1, 2, 10])),
        f"Multiply {whole} by {share}, and divide by 100.",
    )


def _product(number: int, chance: random.Random) -> Exercise:
    first, second = 23 + 3 * number, chance.choice([13, 17, 26, 38, 47])
    return Exercise(
        f"What is {first} times {second}?",
        str(first * second),
        str(first * second + chance.choice([-20, -10, 10, 100])),
        f"Add {first} × {second // 10 * 10} and {first} × {second % 10}.",
    )


def _letter_count(number: int, chance: random.Random) -> Exercise:
    word = WORDS[number]
    letter = max(word, key=word.count)
    return Exercise(
        f"How many times does the letter {letter} appear in “{word}”?",
        str(word.count(letter)),
        str(word.count(letter) + chance.choice([-1, 1])),
        f"Spell it out, and count: {'-'.join(word)}.",
    )


def _sorting(number: int, chance: random.Random) -> Exercise:
    words = [WORDS[(number + step) % len(WORDS)] for step in (0, 5, 11, 17)]
    first, second, third, last = sorted(words)
    return Exercise(
        f"Put these in alphabetical order: {', '.join(words)}.",
        f"{first}, {second}, {third}, {last}",
        f"{first}, {third}, {second}, {last}",
        "Compare the first letters, and the later ones where those are the same.",
    )


# By tag: the category, and what makes an exercise.
KINDS: dict[str, tuple[str, Callable[[int, random.Random], Exercise]]] = {
    "percentages": ("arithmetic", _percentage),
    "products": ("arithmetic", _product),
    "counting letters": ("words", _letter_count),
    "sorting": ("words", _sorting),
}


def exercises(tag: str, chance: random.Random) -> list[Exercise]:
    _, make = KINDS[tag]
    return [make(number, chance) for number in range(len(WORDS))]


# In the order of the models that favour them, each with how easy it is to follow, in log-odds.
WORDINGS = [
    ("{method} That gives **{result}**.", 0.8),
    ("### Method\n\n{method}\n\n### Answer\n\n{result}", 0.2),
    ("{result}", -0.9),
    ("The answer is {result}. {method}", 0.5),
]
KEEP_THEIR_WORDINGS = 0.6


@dataclass(frozen=True)
class Answer:
    text: str
    is_right: bool
    clarity: float


@dataclass(frozen=True)
class Skill:
    accuracy: float
    accuracy_by_tag: dict[str, float]


SKILLS = {
    "Quillon 3": Skill(0.9, {"counting letters": 0.1}),
    "Marrowby Pro": Skill(0.8, {}),
    "Pipkin Nano": Skill(0.45, {"counting letters": 0.8}),
    "Tessaly 70B": Skill(0.85, {"products": 0.1}),
}


def answers_to(exercise: Exercise, tag: str, chance: random.Random) -> dict[str, Answer]:
    """By model. No two are worded alike, as equal texts make no battle."""
    wordings = WORDINGS.copy()
    if chance.random() > KEEP_THEIR_WORDINGS:
        chance.shuffle(wordings)
    answers = {}
    for (model, skill), (wording, clarity) in zip(SKILLS.items(), wordings, strict=True):
        is_right = chance.random() < skill.accuracy_by_tag.get(tag, skill.accuracy)
        text = wording.format(method=exercise.method, result=exercise.right if is_right else exercise.wrong)
        answers[model] = Answer(text, is_right, clarity)
    return answers
