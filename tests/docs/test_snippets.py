"""Runs the manual's commands and examples, a page at a time and in its order, in a folder of generated samples."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from manual import PAGES, ROOT, exchanges_of, runnable

NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


def pages_with(*languages):
    pages = [page for page in PAGES if runnable(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    subprocess.run([sys.executable, ROOT / "data/make_field_samples.py", folder], check=True)
    shutil.copytree(ROOT / "data", folder / "data")
    return folder


@pytest.fixture(autouse=True)
def as_a_reader(samples, build_folder, tmp_path, monkeypatch):
    """A folder with the samples, data/ and build/, and with corr on the PATH."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/corr").symlink_to(build_folder / "corr")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["build", os.path.dirname(sys.executable)]), prepend=os.pathsep)
    monkeypatch.setenv("R_LIBS", str(build_folder / "r/corrgpu.Rcheck"), prepend=os.pathsep)


def run(place, *command, status=0):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, timeout=300
    )
    assert done.returncode == status, f"{place}\n{done.stdout}"
    return done.stdout


def run_shell(place, script, status=0):
    return run(place, "bash", "-euo", "pipefail", "-c", script, status=status)


def reads_as(printed, shown):
    """A fraction's last digits may differ between machines."""
    printed, shown = NUMBER.split(printed.rstrip()), NUMBER.split(shown.rstrip())
    return printed[::2] == shown[::2] and [*map(float, printed[1::2])] == pytest.approx(
        [*map(float, shown[1::2])], rel=1e-3, abs=0
    )


def run_console(snippet):
    """A page may leave lines out, but those that it shows must be printed, in that order."""
    for command, shown in exchanges_of(snippet):
        fails = any(line.startswith("corr: error:") for line in shown)
        output = run_shell(snippet.place, f"! {command}" if fails else command)
        unread = iter(output.splitlines())
        for line in shown:
            found = any(reads_as(printed, line) for printed in unread)
            assert found, f"{snippet.place} shows\n{line}\nbut the command printed\n{output}"


@pages_with("sh", "console", "python")
@pytest.mark.filterwarnings("ignore::corr.DataWarning")
def test_commands_and_python(page):
    names = {"__name__": "__main__"}
    for snippet in runnable(page, "sh", "console", "python"):
        if snippet.language == "python":
            exec(compile("\n" * snippet.line + snippet.text, page, "exec"), names)
        elif snippet.language == "console":
            run_console(snippet)
        else:
            run_shell(snippet.place, snippet.text)
    if "corr" in names:
        names["corr"].configure()


@pages_with("r")
@pytest.mark.needs_r
def test_r(page, tmp_path):
    (tmp_path / "page.R").write_text("\n".join(snippet.text for snippet in runnable(page, "r")))
    run(page.name, "Rscript", "page.R")


def test_cpp(build_folder, tmp_path):
    """The library's page starts with a program. Its other examples continue that, and so does each other page's."""
    library = ROOT / "docs/library.md"
    program, *examples = runnable(library, "cpp")
    functions = [example.text for example in examples if example.text.startswith("void ")]
    statements = [example.text for example in examples if example.text not in functions]
    for page in PAGES:
        if page != library:
            statements += ["{\n", *(example.text for example in runnable(page, "cpp")), "}\n"]
    (tmp_path / "manual.cpp").write_text("".join([program.text.removesuffix("}\n"), *statements, "}\n", *functions]))
    linked = [f"-L{build_folder}", "-lcorr", f"-Wl,-rpath,{build_folder}"]
    run("compiling", "c++", "-std=c++20", f"-I{ROOT}/host/include", "manual.cpp", *linked, "-o", "manual")
    assert run("running", "./manual").startswith("0.8\n")


def test_the_reference_has_every_flag_of_the_help():
    flags = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run("help", "corr", "--help"), re.MULTILINE)) - {
        "--help",
        "--version",
    }
    assert "--top-k" in flags
    assert flags - set(re.findall(r"--[\w-]+", (ROOT / "docs/command-line.md").read_text())) == set()


def test_the_examples_in_the_help():
    examples = run("help", "corr", "--help").partition("Examples:\n")[2].partition("\n\n")[0]
    assert examples.count("corr ") > 1
    run_shell("--help", examples)
