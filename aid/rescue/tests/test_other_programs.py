"""Programs that the preload library cannot help: rescue must say so."""

import os
import shutil

import pytest

from aid.rescue.tests.rescued import LOADERLAB, program, run
from base.tests.places import missing

SOURCE = """
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        return execv(argv[1], argv + 1);
    char name[64];
    sprintf(name, "/dev/shm/torch_%d", getpid());
    shm_open(name + 8, O_RDWR | O_CREAT, 0600);
    puts(access(name, F_OK) == 0 ? "in /dev/shm" : "rescued");
    return shm_unlink(name + 8);
}
"""


def build(folder, compiler, *flags):
    if not shutil.which(compiler):
        missing(f"needs {compiler}: run ci/setup test")
    run(compiler, *flags, "-x", "c", "-", "-o", folder / "program", input=SOURCE)
    return folder / "program"


def test_a_glibc_program_is_rescued_without_a_word(tmp_path):
    result = run(LOADERLAB, "rescue", "--", build(tmp_path, "cc"))
    assert (result.stdout, result.stderr) == ("rescued\n", "")


def test_a_musl_program_is_refused_and_so_is_its_script(tmp_path):
    musl, script = build(tmp_path, "musl-gcc"), tmp_path / "script"
    script.write_text(f"#! {musl} /bin/true\n")
    script.chmod(0o755)
    for command in musl, script:
        result = run(LOADERLAB, "rescue", "--", command, status=77)
        assert f"{musl} is built for musl" in result.stderr
        assert result.stdout == ""


def test_a_musl_program_that_the_command_starts_runs_and_is_told_once(tmp_path):
    musl = build(tmp_path, "musl-gcc")
    result = run(LOADERLAB, "rescue", "--", "env", musl)
    assert result.stdout == "in /dev/shm\n"
    assert result.stderr.count("built for musl") == 1
    assert run(LOADERLAB, "rescue", "--", "env", musl, "/bin/true").stderr == ""


@pytest.mark.parametrize("compiler", ["cc -static", "cc -static-pie", "musl-gcc -static"])
def test_a_static_program_gets_a_warning_and_its_children_are_rescued(tmp_path, compiler):
    static = build(tmp_path, *compiler.split())
    result = run(LOADERLAB, "rescue", "--", static)
    assert result.stdout == "in /dev/shm\n"
    assert f"{static} is statically linked" in result.stderr
    child = program("print(os.readlink(f'/proc/self/fd/{create(\"/torch_1\")}'))")
    assert run(LOADERLAB, "rescue", "--", static, *child).stdout.startswith("/memfd:")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_setuid_program_gets_a_warning(tmp_path):
    setuid = build(tmp_path, "cc")
    os.chown(setuid, 65534, -1)
    setuid.chmod(0o4755)
    assert f"{setuid} is setuid" in run(LOADERLAB, "rescue", "--", setuid).stderr
