"""Installs the build to a new prefix, and uses it from outside the checkout."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.program import GRAPNEL, ROOT, environment

BUILD = Path(GRAPNEL).parent


def shell(command, **env):
    done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True, env=environment(env))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if "GRAPNEL_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("a sanitizer build is not installed")
    folder = tmp_path_factory.mktemp("prefix")
    shell(f"cmake --install '{BUILD}' --prefix '{folder}'")
    return folder


def test_the_installed_program_runs_the_quickstart(prefix):
    shell(f"'{ROOT}/jobs/quickstart.sh' out", GRAPNEL=str(prefix / "bin" / "grapnel"))
    assert "<svg" in Path("out/report.html").read_text()


def test_the_library_example_builds_with_pkg_config_and_cmake(prefix):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.S))
    Path("example.c").write_text(blocks["c"])
    Path("CMakeLists.txt").write_text(blocks["cmake"])
    assert shell("cc example.c $(pkg-config --cflags --libs grapnel) && ./a.out",
                 PKG_CONFIG_PATH=str(next(prefix.glob("**/pkgconfig")))) == "0 1\n1 2\n"
    shell(f"cmake -S . -B build -DCMAKE_PREFIX_PATH='{prefix}' && cmake --build build")
    assert shell("build/example") == "0 1\n1 2\n"


def test_every_header_stands_alone(prefix):
    shell(f"cc -std=c11 -Wall -Werror -fsyntax-only -I'{prefix}/include' '{prefix}'/include/grapnel/*.h")


def test_what_the_headers_declare_is_exported_and_links_from_cpp(prefix):
    headers = sorted(prefix.glob("include/grapnel/*.h"))
    text = re.sub(r"/\*.*?\*/", "", "".join(header.read_text() for header in headers), flags=re.S)
    inline = set(re.findall(r"static inline [^(]*?(grn_\w+)\(", text))
    declared = set(re.findall(r"\b(grn_\w+)\((?!\*)", text)) - inline
    library = next(prefix.glob("**/libgrapnel.so"))
    assert set(shell(f"nm -D --defined-only --just-symbols '{library}'").split()) == declared
    Path("all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers) + "void *all[] = {"
                               + ", ".join(f"(void *){name}" for name in declared) + "};\nint main() {}\n")
    shell(f"c++ -I'{prefix}/include' all.cpp '{library}'")


def test_man_page_and_completion(prefix):
    assert r"\-\-regulators FILE" in (prefix / "share/man/man1/grapnel.1").read_text()
    for words, expected in [("inf", "infer info"), ("infer --meth", "--method"),
                            ("infer --method mr", "mrnet mrnetb")]:
        *before, word = ["grapnel", *words.split()]
        assert shell(f"""source '{prefix}/share/bash-completion/completions/grapnel'
                         COMP_WORDS=(grapnel {words}) COMP_CWORD={len(before)}
                         _grapnel grapnel {word} {before[-1]}; echo "${{COMPREPLY[*]}}" """,
                     PATH=f"{prefix}/bin:{os.environ['PATH']}").strip() == expected
