"""The command line itself. None of this needs a daemon."""

import re
import subprocess

import pytest
from harness import REPO, TUNECTL

VERBS = ["devices", "show", "query", "tune", "explain", "probe", "report", "retune", "rescan"]
VERBS += ["status", "cancel", "workloads", "export", "import", "diff", "doctor"]
VERBS += ["run", "emit", "forget"]


@pytest.fixture
def offline(tunectl, folder):
    return lambda *words, **options: tunectl(
        *words, env={"LAYOUTTUNE_SOCKET": folder / "nothing"}, **options
    )


def test_every_verb_has_help_and_a_manual_entry(offline):
    overview = offline("--help").stdout
    manual = (REPO / "docs/man/tunectl.1.scd").read_text()
    for verb in VERBS:
        text = offline(verb, "--help").stdout
        assert f"\n  {verb} " in overview
        assert f"Example:\n  tunectl {verb}" in text
        assert max(map(len, text.splitlines())) <= 100
        options = re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
        assert {"--device", "--json", "--user"} <= set(options)
        assert [word for word in [verb, *options] if f"{word}*" not in manual] == []
    assert re.fullmatch(r"tunectl \d+\.\d+\.\d+\n", offline("--version").stdout)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("", "verb"),
        ("shwo", "shwo"),
        ("show --colour", "--colour"),
        ("show --shape 4x4", "--shape"),
        ("show --stale=yes", "--stale"),
        ("show --sta", "unknown option --sta"),
        ("show -x", "unknown option -x"),
        ("show -DA", "does not take -D"),
        ("query --shape 4 -I", "-I needs a value"),
        ("query --shape=", "--shape needs a value"),
        ("query --sha 4", "unknown option --sha"),
        ("-- show --stale", '"--stale"'),
        ("show extra", "extra"),
        ("show blur", "--pattern NAME"),
        ("report out.html", "report > FILE"),
        ("./app", "tunectl run -- COMMAND"),
        ("--tune -- app", "tunectl run --tune -- COMMAND"),
        ("tune -- ./app", "tunectl run --tune -- COMMAND"),
        ("run -tune -- true", "did you mean --tune?"),
        ("run \u2014tune -- true", "two hyphens: --tune"),
        ("query --shape 1920 1080", "1920x1080"),
        ("query row --shape 4 --pattern map", "either"),
        ("tune absent.cl --shape 4", "cannot read absent.cl"),
        ("query", "--shape"),
        ("query --shape --json", "--shape"),
        ("query --shape 0x4", "--shape"),
        ("query --shape 4xfour", "4xfour"),
        ("query --shape 9999999x9999999", "--shape"),
        ("query --shape 4 --shape 5", "twice"),
        ("query --shape 4 --type f17", "f17"),
        ("query --shape 4 --type float4", "f32x4"),
        ("query --shape 4 --type u8x33", "32"),
        ("query --shape 4 --type u8x3 --channels 4", "disagree"),
        ("query --shape 4 --channels 33", "32"),
        ("query --shape 4 --channels -1", "--channels"),
        ("query --shape 4 --storage buffer,tape", "tape"),
        ("query --shape 4 --vector-width 3", "--vector-width"),
        ("query --shape 4 --max-padding nan", "nan"),
        ("query --shape 4 --passes 0", "--passes"),
        ("query --shape 4 --pattern a/b", "a/b"),
        ("query --shape 4 --pattern map:0,row", "--pattern"),
        ("emit --shape 4 --pattern map,row", "pipeline"),
        ("tune --shape 4 --effort heroic", "heroic"),
        ("tune --shape 4 --budget 3weeks", "3weeks"),
        ("tune --shape 4 --kernel /nonexistent/blur.cl", "/nonexistent/blur.cl"),
        ("tune --shape 4 --kernel blur.cl --pattern map", "built-in"),
        ("explain", "needs a name"),
        ("tune --shape 4 --manifest blur.json", "--kernel"),
        ("tune --shape 4 -DA", "-D needs --kernel"),
        ("tune --shape 4 --tolerance 1e-6", "--recording"),
        ("tune --recording r --shape 4", "--shape"),
        ("tune --recording r --tolerance 1,5", "1,5"),
        ("explain blur --type u8", "--shape"),
        ("run", "COMMAND"),
        ("run --tune --", "COMMAND"),
        ("run --record -- true", "--record needs a value"),
        ("run --tune --check true", "--check"),
        ("run --budget 3s true", "--tune"),
        ("run --tune --tolerance -1 true", "--tolerance"),
        ("run --tune --record-limit lots true", "lots"),
        ("cancel", "--all"),
        ("export --format xml", "xml"),
        ("export --shape 4", "t4"),
        ("import", "FILE"),
        ("diff a b --threshold high", "high"),
    ],
)
def test_a_wrong_call_names_itself(offline, call, named):
    done = offline(*call.split(), status=2)
    assert named in done.stderr
    assert done.stdout == ""


def test_an_echoed_argument_carries_no_control_sequence(offline):
    done = offline("query", "--shape", "4", "--type", "\x1b[31m\u009b\u202e", status=2)
    assert done.stderr.rstrip("\n").isprintable()
    assert "\\x1b[31m" in done.stderr


def test_output_that_cannot_be_written_is_a_failure(offline):
    with open("/dev/full", "w") as full:
        done = offline(
            "--help", status=1, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["re"], "report retune rescan"),
        (["--json", "retune", "--d"], "--dry-run --device"),
        (["tune", "--storage", "buffer,image_f"], "buffer,image_from_buffer"),
        (["tune", "--type", "=", "f"], "f16 f32 f64"),
        (["tune", "--shape", ""], ""),
        (["run", "--rec"], "--record --record-limit"),
        (["run", "--tune", "--", "mapfil"], "mapfile"),
        (["run", "--", "ls", "--"], ""),
    ],
)
def test_completion(words, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _tunectl "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, REPO / "client/tunectl/completion.bash", TUNECTL, *words]
    assert subprocess.check_output(command, text=True).strip() == offered
