import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from argon2 import PasswordHasher

from clinsts_core.errors import ForbiddenError, InputError, NotFoundError
from clinsts_core.store import accounts, audit
from clinsts_core.store.raters import find_or_add_rater
from clinsts_core.store.tables.base import now
from clinsts_core.workflows.accounts import credentials, people, visits
from clinsts_core.workflows.context import Actor, Context, Role
from tests.rating.team import start_study

PASSWORD = "plum orchard 42"
OTHER = "another one 77"


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(credentials, "_hasher", PasswordHasher(1, 64, 1))


@pytest.fixture
def team(context):
    people.add_account(context, "lead", PASSWORD)
    people.add_account(context, "rater-a", PASSWORD)
    return context.workspace


def sign_in(workspace, name="rater-a", password=PASSWORD, address="ward-1"):
    return visits.sign_in(workspace, name, password, address, "en")


def travel(monkeypatch, **span):
    later = now() + timedelta(**span)
    for module in (visits, accounts):
        monkeypatch.setattr(module, "now", lambda: later)


def test_first_account_is_an_admin_and_later_ones_are_raters(team):
    assert visits.find_visitor(team, sign_in(team, "lead")).actor == Actor("lead", Role.ADMIN)
    assert visits.find_visitor(team, sign_in(team)).actor == Actor("rater-a", Role.RATER)


@pytest.mark.parametrize("token", [None, "", "made-up"])
def test_unknown_token_is_nobody(team, token):
    assert visits.find_visitor(team, token) is None


def test_database_holds_neither_passwords_nor_tokens(team):
    token = sign_in(team)
    with pytest.raises(visits.WrongPasswordError):
        sign_in(team, name=OTHER, password="typed in the wrong box")
    stored = b"".join(path.read_bytes() for path in team.folder.glob("clinsts.db*"))
    assert not any(secret.encode() in stored for secret in (PASSWORD, OTHER, token))
    with team.read() as session:
        assert accounts.everyone(session)[0][1].password_hash.startswith("$argon2id$")


def test_picked_name_ends_with_the_first_account(context):
    token = visits.pick_name(context.workspace, "lead", "ja")
    assert visits.find_visitor(context.workspace, token) == visits.Visitor(
        Actor("lead", Role.ADMIN), has_account=False, language="ja"
    )
    people.add_account(context, "lead", PASSWORD)
    assert visits.find_visitor(context.workspace, token) is None
    assert visits.names_to_pick(context.workspace) == []
    with pytest.raises(ForbiddenError):
        visits.pick_name(context.workspace, "lead", "en")


def test_case_and_width_do_not_make_a_second_person(workspace):
    for spelling in ("Rater-A", " rater-a ", "ＲＡＴＥＲ－Ａ"):
        token = visits.pick_name(workspace, spelling, "en")
        assert visits.find_visitor(workspace, token).actor.name == "Rater-A"
    assert visits.names_to_pick(workspace) == ["Rater-A"]


def test_a_studys_raters_are_offered_before_their_first_visit(context):
    start_study(context, pairs=2, raters="ab")
    for name in ("lead", "rater-b"):
        visits.pick_name(context.workspace, name, "en")
    assert visits.names_to_pick(context.workspace) == ["rater-a", "rater-b", "lead"]


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "x" * 101, "Command Line", "simulated-1"])
def test_unusable_names_are_refused(context, name):
    with context.workspace.write() as session:
        find_or_add_rater(session, "simulated-1", simulated=True)
    with pytest.raises(InputError):
        visits.pick_name(context.workspace, name, "en")
    with pytest.raises(InputError):
        people.add_account(context, name, PASSWORD)
    assert [person.name for person in people.list_people(context)] == ["simulated-1"]


@pytest.mark.parametrize("password", ["", "short 123", "abababababab", "Long-Named-One", "x" * 300])
def test_weak_passwords_are_refused(context, password):
    with pytest.raises(credentials.WeakPasswordError):
        people.add_account(context, "long-named-one", password)
    assert not visits.accounts_exist(context.workspace)


def test_password_typed_in_full_width_matches(team):
    assert sign_in(team, password="ｐｌｕｍ ｏｒｃｈａｒｄ ４２")


def test_wrong_name_wrong_password_and_disabled_account_look_alike(team, context):
    people.set_disabled(context, "rater-a", True)
    messages = set()
    for name, password in [("nobody", PASSWORD), ("lead", OTHER), ("rater-a", PASSWORD)]:
        with pytest.raises(visits.WrongPasswordError) as refusal:
            sign_in(team, name, password)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_five_failures_lock_a_name_for_a_while(team, monkeypatch):
    for number in range(5):
        with pytest.raises(visits.WrongPasswordError):
            sign_in(team, "RATER-A", OTHER, address=f"ward-{number}")
    with pytest.raises(visits.ThrottledError):
        sign_in(team)
    assert sign_in(team, "lead")
    travel(monkeypatch, minutes=16)
    assert sign_in(team)


def test_failures_at_the_same_moment_are_all_counted(team):
    def outcome(_):
        with pytest.raises(InputError) as refusal:
            sign_in(team, password=OTHER)
        return refusal.type

    with ThreadPoolExecutor(12) as pool:
        outcomes = list(pool.map(outcome, range(12)))
    assert outcomes.count(visits.WrongPasswordError) == 5
    assert outcomes.count(visits.ThrottledError) == 7


def test_an_address_is_throttled_across_names(team, monkeypatch):
    monkeypatch.setattr(visits, "ATTEMPTS_PER_ADDRESS", 3)
    for number in range(3):
        with pytest.raises(visits.WrongPasswordError):
            sign_in(team, f"nobody-{number}")
    with pytest.raises(visits.ThrottledError):
        sign_in(team)
    assert sign_in(team, address="ward-2")


def test_new_password_lifts_the_throttle_and_ends_visits(team, context):
    token = sign_in(team)
    for _ in range(5):
        with pytest.raises(visits.WrongPasswordError):
            sign_in(team, password=OTHER)
    people.set_password(context, "rater-a", OTHER)
    assert visits.find_visitor(team, token) is None
    assert sign_in(team, password=OTHER)


def test_a_visit_expires(team, monkeypatch):
    token = sign_in(team)
    travel(monkeypatch, hours=11)
    assert visits.find_visitor(team, token)
    travel(monkeypatch, hours=12, minutes=1)
    assert visits.find_visitor(team, token) is None


def test_signing_out_ends_only_that_visit(team):
    here, elsewhere = sign_in(team), sign_in(team)
    visits.sign_out(team, here)
    assert visits.find_visitor(team, here) is None
    assert visits.find_visitor(team, elsewhere)


def test_enabling_an_account_does_not_revive_its_visits(team, context):
    token = sign_in(team)
    people.set_disabled(context, "rater-a", True)
    people.set_disabled(context, "rater-a", False)
    assert visits.find_visitor(team, token) is None
    assert sign_in(team)


def test_own_password_needs_the_current_one(team):
    rater = Context(team, Actor("rater-a", Role.RATER))
    with pytest.raises(visits.WrongPasswordError):
        people.change_own_password(rater, OTHER, OTHER)
    people.change_own_password(rater, PASSWORD, OTHER)
    assert sign_in(team, password=OTHER)


def test_the_last_admin_stays(team, context):
    with pytest.raises(InputError, match="only admin"):
        people.set_disabled(context, "lead", True)
    with pytest.raises(InputError, match="only admin"):
        people.set_role(context, "lead", Role.RESEARCHER)
    people.set_role(context, "rater-a", Role.ADMIN)
    assert people.set_disabled(context, "lead", True).disabled


def test_unknown_and_repeated_names(team, context):
    with pytest.raises(NotFoundError):
        people.set_password(context, "nobody", OTHER)
    with pytest.raises(InputError, match="already has an account"):
        people.add_account(context, "Rater-A", OTHER)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "ward.example"])
def test_other_hosts_need_an_admin(context, host):
    for loopback in ("127.0.0.1", "::1", "localhost"):
        visits.check_may_listen(context.workspace, loopback)
    people.add_account(context, "rater-a", PASSWORD, Role.RATER)
    with pytest.raises(InputError, match="users add"):
        visits.check_may_listen(context.workspace, host)
    people.add_account(context, "lead", PASSWORD, Role.ADMIN)
    visits.check_may_listen(context.workspace, host)


def test_sign_ins_are_audited(team):
    with pytest.raises(visits.WrongPasswordError):
        sign_in(team, password=OTHER)
    visits.sign_out(team, sign_in(team))
    with team.read() as session:
        latest = [(entry.action, entry.subject) for entry in audit.latest_entries(session, 3)]
    assert latest == [(action, "rater-a") for action in ("sign-out", "sign-in", "failed sign-in")]


def test_users_commands(cli, workspace, monkeypatch):
    def typing(password, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        return cli("users", *arguments, "--json")

    assert typing(PASSWORD, "add", "lead").json["role"] == "admin"
    assert typing(PASSWORD, "add", "rater-a", "--role", "researcher").status == 0
    assert typing("", "add", "rater-b").status == 2
    assert typing(OTHER, "password", "rater-a").status == 0
    assert sign_in(workspace, password=OTHER)
    assert cli("users", "role", "rater-a", "rater").status == 0
    assert cli("users", "disable", "rater-a").status == 0
    assert cli("users", "disable", "nobody").status == 2
    assert cli("users", "list", "--json").json == [
        {"name": "lead", "role": "admin", "disabled": False},
        {"name": "rater-a", "role": "rater", "disabled": True},
    ]
    assert cli("users", "enable", "rater-a", "--json").json["disabled"] is False
