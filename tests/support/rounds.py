import json

from battles.models import Round
from tests.support.builders import MODELS, command


def write_round(folder, dimensions=(("clarity", "main"),), **fields):
    fields = {"name": "spring", "models": MODELS[:2], "battles_per_model": 1, "votes_per_battle": 2, **fields}
    lines = [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
    for name, prompt_set in dimensions:
        lines += ["[[dimensions]]", f'name = "{name}"', f'criterion = "Which has more {name}?"']
        lines += [f'prompt_set = "{prompt_set}"']
    (folder / "round.toml").write_text("\n".join(lines))
    return folder / "round.toml"


def start_round(folder, **fields):
    """Returns the path of its voting page."""
    command("round", "create", write_round(folder, **fields))
    command("round", "open", name := fields.get("name", "spring"))
    return f"/vote/round/{Round.objects.get(name=name).token}/"
