#!/usr/bin/env python3
"""commands.py BINARY: runs the manual's examples, checks its synopses, and accounts for each command that cannot run."""

import fnmatch
import functools
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib

from pages import ROOT, Line, Page, manual
from shown import Example, shown_on

NOT_RUN = pathlib.Path(__file__).with_name("not_run.toml")
# What the examples read. They get copies, so that none can change the repository.
FOLDERS = ["examples", "editors/helix", "ir-syntax/src", "ir-syntax/queries"]
# The stand-in's passes, under the names that the manual calls.
STAND_IN_COMPILER = "cc -Dnir_opt_dce=nir_toy_remove_dead -Dnir_my_new_pass=nir_toy_miscompile"


def set_up(home: pathlib.Path, binary: pathlib.Path, needs_mesa: bool) -> dict[str, str]:
    """Fills the scratch folder, and returns the environment for it."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, home / folder)
    (home / "bin").mkdir()
    (home / "bin/nir-lsp").symlink_to(binary)
    if needs_mesa:
        shutil.copytree(ROOT / "tests/mesa", home / "mesa")
        subprocess.run(["sh", "mesa/build.sh", "configure", "mesa/build", STAND_IN_COMPILER], cwd=home, check=True)
        subprocess.run(["sh", "mesa/build.sh", "make", "mesa/build"], cwd=home, check=True)
    return {"HOME": str(home), "PATH": f"{home / 'bin'}:{os.environ['PATH']}"}


def failed_examples(page: Page, examples: list[Example], binary: pathlib.Path) -> list[str]:
    faults = []
    with tempfile.TemporaryDirectory() as home:
        environment = set_up(pathlib.Path(home), binary, any("~/mesa" in example.line.text for example in examples))
        for example in examples:
            done = subprocess.run(["bash", "-o", "pipefail", "-c", example.line.text], cwd=home, env=environment, text=True,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)
            if done.returncode != example.status or not example.allows(done.stdout):
                faults.append(f"{page.at(example.line.number)}: `{example.line.text}` exits with {done.returncode}, and prints:\n{done.stdout}")
    return faults


@functools.cache
def help_of(binary: pathlib.Path, *command: str) -> str | None:
    done = subprocess.run([binary, *command, "--help"], capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else None


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def unknown_words(call: str, binary: pathlib.Path) -> list[str]:
    """The command or the flags of a call of nir-lsp that `--help` doesn't have."""
    command = re.match(r"nir-lsp (?:--mesa \S+ )?([a-z]+)", call)
    words = [command[1]] if command else []
    usage = help_of(binary, *words)
    return words if usage is None else sorted(flags_in(call) - flags_in(usage))


def missing_names(line: Line, binary: pathlib.Path) -> list[str]:
    """What can be checked of a command without running it."""
    call = re.match(r"nir-lsp .*", line.text)
    steps = re.match(r"\.ci/run ([a-z -]+)$", line.text)
    paths = re.findall(r"(?<!\S)(?:tests/speed|tools|examples|\.ci)/[\w./-]+", line.text)
    paths += [f".ci/steps/{step}" for step in steps[1].split()] if steps else []
    return (unknown_words(call[0], binary) if call else []) + [path for path in paths if not (ROOT / path).exists()]


def main(binary: pathlib.Path) -> None:
    excuses = [pattern for group in tomllib.loads(NOT_RUN.read_text())["group"] for pattern in group["commands"]]
    pages = [(page, shown_on(page)) for page in manual()]
    faults, used = [], set()
    for page, shown in pages:
        faults += shown.faults + (failed_examples(page, shown.examples, binary) if shown.examples else [])
        for line in shown.synopses + shown.not_run:
            faults += [f"{page.at(line.number)}: there is no {name}" for name in missing_names(line, binary)]
        for line in shown.not_run:
            fitting = [pattern for pattern in excuses if fnmatch.fnmatchcase(line.text, pattern)]
            used.update(fitting)
            if not fitting:
                faults.append(f"{page.at(line.number)}: make `{line.text}` an example, or say in {NOT_RUN.name} why it cannot run")
    faults += [f"{NOT_RUN.name}: no page has `{pattern}`" for pattern in excuses if pattern not in used]
    print(f"{sum(len(shown.examples) for _, shown in pages)} examples run, {sum(len(shown.synopses) for _, shown in pages)} synopses checked,",
          f"{sum(len(shown.not_run) for _, shown in pages)} commands not run; {len(faults)} faults")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]).resolve())
