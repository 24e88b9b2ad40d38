import re

from tests.support.builders import command, write_jsonl
from voting.models import QualityPolicy


def add_gold(tmp_path, count):
    """In each, the reply that ends in 0 is the right one. None is served by chance unless the test asks."""
    QualityPolicy.objects.get_or_create(pk=1, defaults={"gold_rate": 0})
    rows = [
        {"prompt": f"Question {n}", "output_a": f"reply {n}-0", "output_b": f"reply {n}-1", "answer": "A"}
        for n in range(100, 100 + count)
    ]
    return command("import_gold", write_jsonl(tmp_path / "gold.jsonl", rows))


def take_test(person, mistakes, tasks=10):
    pages = []
    for number in range(tasks):
        page = person.look()
        right, wrong = ("left", "right") if page.replies[0].endswith("-0") else ("right", "left")
        pages += [page.text, person.answer(page, wrong if number < mistakes else right).text]
    return pages


def skeleton(text):
    text = re.sub(r"reply \d+-\d|Question \d+|\b[A-Za-z0-9]{24,64}\b|so far: \d+|<bdi>.*?</bdi>", "", text)
    return text.replace(" chosen", "").replace("· your choice", "")
