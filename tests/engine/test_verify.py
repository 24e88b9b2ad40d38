import datetime
import gzip
import json

import pytest

from humaneval_ratings.leaderboard import Parameters
from humaneval_ratings.manifest import write_manifest


def reseal(folder, min_votes=10):
    """Make the digests fit again, as a dishonest publisher would."""
    cutoff = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    return write_manifest(
        folder, cutoff=cutoff, licence="CC0", parameters=Parameters(min_votes=min_votes), left_out={}
    )


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def test_the_golden_dump_verifies(command, golden):
    result = command("verify", golden)
    assert result.status == 0
    assert "leaderboard.json was recomputed byte for byte" in result.out


def test_a_dump_of_gzipped_files_verifies(command, golden):
    for path in list(golden.glob("*.json*")):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert command("verify", golden).status == 0


def test_a_changed_vote_fails_its_digest(command, golden):
    votes = golden / "votes.jsonl"
    votes.write_text(votes.read_text().replace('"winner": "model_a"', '"winner": "model_b"', 1))
    result = command("verify", golden)
    assert result.status == 1
    assert "votes.jsonl differs from the manifest: sha256" in result.out


def test_an_edited_rating_is_named_even_when_the_digests_fit(command, golden):
    edit_json(
        golden / "leaderboard.json", lambda file: file["boards"][1]["models"][1]["raw"].update(rating=1500.0)
    )
    reseal(golden)
    result = command("verify", golden)
    assert result.status == 1
    assert "board 'coding', model 'm0', raw, rating: published 1500.0, recomputed 1" in result.out


def test_the_manifests_parameters_are_the_ones_used(command, golden):
    reseal(golden, min_votes=11)
    assert "parameters, min_votes: published 10, recomputed 11" in command("verify", golden).out


def test_texts_are_checked_when_present_and_named_when_absent(command, golden):
    texts = golden / "outputs.jsonl"
    texts.write_text("{}\n{}")
    assert reseal(golden).files["outputs.jsonl"].rows == 2
    texts.write_text("{}\n")
    assert command("verify", golden).status == 1
    texts.unlink()
    result = command("verify", golden)
    assert result.status == 0
    assert "outputs.jsonl is not here, so it was not checked" in result.out


@pytest.mark.parametrize("name", ["battles.jsonl", "votes.jsonl", "leaderboard.json", "manifest.json"])
def test_a_dump_without_an_essential_file_fails(command, golden, name):
    (golden / name).unlink()
    result = command("verify", golden)
    assert result.status == 1
    assert name in result.out + result.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(method=2), "install the release that the manifest names"),
        (lambda manifest: manifest["files"].pop("votes.jsonl"), "votes.jsonl is not in the manifest"),
        (
            lambda manifest: manifest["files"].update({"../x": {"sha256": "", "bytes": 0}}),
            "not the name of a file",
        ),
        (lambda manifest: manifest["parameters"].update(ridge=1), "fixes the ridge"),
        (lambda manifest: manifest.pop("files"), "missing required field `files`"),
    ],
)
def test_a_faulty_manifest_fails(command, golden, change, message):
    edit_json(golden / "manifest.json", change)
    result = command("verify", golden)
    assert result.status == 1
    assert message in result.out + result.err


@pytest.mark.parametrize("published", [None, "{}"])
def test_an_audit_never_spoils_a_dump(command, golden, published):
    (golden / "audit.json").unlink()
    if published:
        (golden / "audit.json").write_text(published)
    reseal(golden)
    assert ("left as it is" in command("audit", golden).out) == bool(published)
    assert command("verify", golden).status == 0
