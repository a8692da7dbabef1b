import textwrap

import pytest

from aid.rescue.tests.rescued import Running


@pytest.fixture
def start(tmp_path):
    started = []

    def start_one(source, *options):
        # The keeper has named itself by the time it has answered.
        opening = "problem(shm_unlink, '/torch_none')\n"
        started.append(Running(opening + textwrap.dedent(source), tmp_path, *options))
        return started[-1]

    yield start_one
    for running in started:
        running.process.kill()
        running.process.communicate()
        assert running.keeper_ends()
