"""Includes run one way, as docs/architecture.md draws them."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
# A folder may include itself and those of earlier layers.
LAYERS = [
    {"host/include"},
    {"kernels"},
    {"host/core"},
    {"host/files"},
    {"host/source"},
    {"host/model"},
    {"host/formats", "host/reference", "host/cpu", "host/gpu", "host/run"},
    {"host/runtime"},
    {"host/batch"},
    {"host/functions"},
    {"host/request"},
]
LAYER_OF = {folder: index for index, layer in enumerate(LAYERS) for folder in layer}


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")]


def folder_of(path):
    parts = path.relative_to(ROOT).parts
    return "/".join(parts[:2]) if parts[0] == "host" else parts[0]


def internal_includes(path):
    """The folders of the library whose private headers the file includes."""
    names = re.findall(r'^\s*#include ["<]([^">]+)', path.read_text(), re.MULTILINE)
    found = (base / name for name in names for base in (ROOT / "host", ROOT / "kernels") if (base / name).is_file())
    return {folder_of(header.resolve()) for header in found}


def test_no_include_runs_upwards_or_sideways():
    files = sources("host") + sources("kernels")
    includes = [(path, folder) for path in files for folder in internal_includes(path) - {folder_of(path)}]
    assert includes
    assert [(str(path), folder) for path, folder in includes if LAYER_OF[folder] >= LAYER_OF[folder_of(path)]] == []


def test_the_fronts_include_only_public_headers():
    fronts = [path for front in ("app", "python", "r") for path in sources(front) if "bench" not in path.parts[-3:]]
    assert fronts
    assert {str(path): found for path in fronts if (found := internal_includes(path))} == {}


def test_the_library_spells_no_flag():
    literal_flag = re.compile(r'^[^/"]*"[^"]*(?<![\w-])--[a-z]')
    lines = [line for path in sources("host") for line in path.read_text().splitlines() if literal_flag.search(line)]
    assert [line for line in lines if "plink" not in line] == []


def test_the_shared_library_exports_only_what_the_public_headers_declare(build_folder):
    listing = ["nm", "--dynamic", "--defined-only", "--demangle", build_folder / "libcorr.so"]
    symbols = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    public = " ".join(path.read_text() for path in sources("host/include"))
    declared = set(re.findall(r"CORR_API\b[^;{(]*?(\w+)\s*[({]", public)) | set(
        re.findall(r"class CORR_API (\w+)", public)
    )
    exported = {re.search(r"corr::(?:detail::)?(\w+)", symbol)[1] for symbol in symbols}
    assert "Engine" in exported
    assert exported - declared == set()
