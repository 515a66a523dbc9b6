import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("evaluate", "\udcff"), "not valid UTF-8"),
        (("backup", "n" * 300), "too long"),
        (("datasets", "--workspace", "~no-such-user/ward"), "leads to no folder"),
    ],
)
def test_an_unusable_name_is_bad_input(cli, arguments, cause):
    outcome = cli(*arguments)
    assert (outcome.status, cause in outcome.err) == (2, True)


def test_a_files_escape_codes_do_not_reach_the_terminal_in_an_error(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("sentence1,\x1b[2Jother\nOne.,Two.")
    outcome = cli("import", tmp_path / "pairs.csv", "--dataset", "d", "--header")
    assert "\\x1b[2Jother" in outcome.err
