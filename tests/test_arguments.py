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
