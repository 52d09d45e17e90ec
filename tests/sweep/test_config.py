"""Sweep files: their faults, their schema and those that are shipped."""
import json
import os
from pathlib import Path

import jsonschema
import pytest
from support.program import ROOT, grapnel, refusal
from support.sweeps import simulate, write_sweep

SCHEMA = ROOT / "configs" / "sweep.schema.json"
SHIPPED = sorted(set((ROOT / "configs").glob("*.json")) - {SCHEMA})

# The third line of a file, the text at which its fault lies, and what the message must say.
BAD_SHAPES = [
    ('"swep": {}', '"swep"', 'did you mean "sweep"'),
    ('"Output": "x"', '"Output"', 'did you mean "output"'),
    ('"method": "clr"', '"method"', 'belongs in "options" or "sweep"'),
    ('"options": {"estimater": "mm"}', '"estimater"', 'did you mean "estimator"'),
    ('"options": {"max-parents": 2}', '"max-', 'did you mean "max_parents"'),
    ('"sweep": {"seeds": [1]}', '"seeds"', 'did you mean "seed"'),
    ('"sweep": {"comand": ["mim"]}', '"comand"', 'did you mean "command"'),
    ('"sweep": {"cases": [{"name": "é", "bnis": 3}]}', '"bnis"', 'did you mean "bins"'),
    ('"options": {"bins": "10"}', '"bins"', "must be a number, not text"),
    ('"options": {"normalize": 1}', '"normalize"', "must be true or false"),
    ('"options": {"method": ["clr"]}', '"method"', 'go in "sweep"'),
    ('"options": {"output": "x"}', '"output"', "cannot stand here"),
    ('"options": {"command": "info"}', '"command"', "must be one of infer, "),
    ('"options": []', '"options"', "must be an object"),
    ('"sweep": {"method": "clr"}', '"method"', "must be a list"),
    ('"sweep": {"method": []}', '"method"', "no values"),
    ('"sweep": {"method": ["clr", "clear"]}', '"clear"', "must be one of clr|"),
    ('"sweep": {"bins": [4, 2.5]}', "2.5", "whole number"),
    ('"sweep": {"bins": [4, 1]}', "1]", "from 2 to"),
    ('"sweep": {"bins": [4, {}]}', "{}", "not an object")]
BAD_OTHERWISE = [
    ('"options": {"bins": 3, "bins": 4}', '"bins": 4', 'duplicate key "bins"'),
    ('"options": {"bins": 3,}', ",}", "no comma"),
    ('"options": {} // none', "//", "no comments"),
    ('"truth": “t.tsv”', "“", "plain double quotes"),
    ('"truth": "C:\\data"', "\\", "backslash"),
    ('"truth": "t.tsv', '"t.tsv', "no closing quote"),
    ('"options": {} "sweep": {}', '"sweep"', "not valid JSON"),
    ('"options": {"eps": NaN}', "NaN", "no NaN"),
    ('"options": {}} more', "more", "not valid JSON"),
    ('"options": {"eps": 0.1}', '"eps"', "acts in no run: --eps has no effect with --method auto"),
    ('"options": {"samples": 9}', '"samples"', 'may belong in "simulate"'),
    ('"options": {"undirected": true}', '"undirected"', "without --truth"),
    ('"options": {"bins": 3}, "sweep": {"bins": [4]}', "4]", "both here and elsewhere"),
    ('"simulate": {}', '"simulate"', "not both")]


def file_with(line):
    return '{\n "data": "x.tsv",\n' + line + "\n}\n"


@pytest.mark.parametrize("line, place, message", BAD_SHAPES + BAD_OTHERWISE)
def test_a_fault_is_placed_before_any_work(line, place, message):
    Path("bad.json").write_text(file_with(line))
    error = refusal("run", "bad.json", status=2)
    assert f"bad.json: line 3, column {line.index(place) + 1}: " in error and message in error
    assert os.listdir() == ["bad.json"]


def test_faults_of_the_whole():
    assert "at most" in refusal("run", write_sweep(data="x", sweep={
        "seed": list(range(1000)), "bins": list(range(2, 1000))}), status=2, ranks=2)
    assert 'needs "data"' in refusal("run", write_sweep(), status=2)
    assert "must include 1" in refusal("run", write_sweep(
        data="x", options={"command": "sample"}, sweep={"temperatures": [[1, 2], [2, 3]]}), status=2)
    assert "would fail" in refusal("run", write_sweep(data="absent.tsv"), "--dry-run")
    assert os.listdir() == ["sweep.json"]


def test_a_file_saved_on_windows():
    text = json.dumps({**simulate(), "sweep": {"bins": [4, 5]}}, indent=1)
    Path("windows.json").write_text("\ufeff" + text, newline="\r\n")
    assert grapnel("run", "windows.json", "--dry-run").stdout.count("to do\t") == 2
    Path("wide.json").write_text(text, encoding="utf-16")
    assert "UTF-8" in refusal("run", "wide.json", status=2)


def test_the_shipped_schema_is_fresh():
    assert SCHEMA.read_text() == grapnel("run", "--schema").stdout, (
        "after changing an option: build/grapnel run --schema > configs/sweep.schema.json")


def test_the_schema_agrees_with_the_program():
    schema = json.loads(grapnel("run", "--schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for line, _, _ in BAD_SHAPES:
        assert not validator.is_valid(json.loads(file_with(line))), line
    for path in SHIPPED:
        validator.validate(json.loads(path.read_text()))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_config_is_accepted(path):
    """The first of so many tasks has no run, but still checks the whole file."""
    assert "takes 0 of the" in grapnel("run", path, "--dry-run", "--task", "1/1000000").stderr
