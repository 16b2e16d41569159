import time

from exporter import parallel


def wait_for_the_other_side(folder, task):
    """The first task ends only once the slow one runs, and the slow one only once the caller has all the others."""
    (folder / f"started-{task}").touch()
    awaited = {0: "started-slow", "slow": "all-received"}.get(task, f"started-{task}")
    for _ in range(3000):
        if (folder / awaited).exists():
            return task
        time.sleep(0.01)
    raise TimeoutError(awaited)


def test_a_slow_task_starts_first_and_holds_up_no_other_result(tmp_path):
    tasks, results = [*range(200), "slow"], []
    for result in parallel.run(wait_for_the_other_side, tmp_path, tasks, jobs=2, slow=1):
        results.append(result)
        if len(results) == 200:
            (tmp_path / "all-received").touch()
    assert results == tasks
