import pytest
from click.testing import CliRunner

from qacap.cli import main


@pytest.fixture
def run(database):
    """Runs `qacap study COMMAND s ...`, and returns what it printed."""

    def _run(command, *options, status=0):
        arguments = ["study", command, "s", *map(str, options), "--db", str(database.path)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return _run
