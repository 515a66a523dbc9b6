import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.rating.team import raters_by_pair, start_study, stored_ratings

RATE_UNTIL_DONE = """
import sys
from clinsts_core.workflows.context import open_context
from tests.rating.team import Player
player = Player(open_context().workspace, sys.argv[1])
player.tasks()
print(flush=True)
sys.stdin.read()
print(*player.rate(score=lambda number: number % 6))
"""


def test_eight_processes_lose_nothing_and_exceed_no_limit(context, workspace):
    players = start_study(context, 200, "abcdefgh", overlap_share=0.5, overlap_raters=3)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    processes = {
        player.name: subprocess.Popen(
            [sys.executable, "-c", RATE_UNTIL_DONE, player.name],
            cwd=Path(__file__).parents[2],
            text=True,
            **pipes,
        )
        for player in players
    }
    for process in processes.values():
        process.stdout.readline()
    for process in processes.values():
        process.stdin.close()
    acknowledged = Counter()
    for name, process in processes.items():
        with process:
            acknowledged.update((name, number) for number in process.stdout.read().split())
            assert (process.stderr.read(), process.wait()) == ("", 0)

    rows = stored_ratings(workspace)
    assert Counter((row.rater, row.key) for row in rows) == acknowledged
    assert set(acknowledged.values()) == {1}
    assert all(row.score == int(row.key) % 6 for row in rows)
    assert Counter(map(len, raters_by_pair(workspace).values())) == {1: 100, 3: 100}
