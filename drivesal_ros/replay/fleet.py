"""Many bags, each replayed into a folder of its own, then indexed together."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay import workers
from drivesal_ros.replay.bags.bag import bag_name
from drivesal_ros.replay.folder import refuse_clashes
from drivesal_ros.replay.index import INDEX_FILES, write_index
from drivesal_ros.replay.job import Job, read_metrics


@dataclass(frozen=True)
class Outcome:
    """How one bag fared."""

    job: Job
    error: str | None = None
    was_done: bool = False  # by an earlier run


def replay_fleet(
    bags: Sequence[Path],
    common: Job,
    worker_count: int | None = None,
    ray_address: str | None = None,
    observer: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Replay each bag as `common` says, into a folder under its `out`. Finished ones are kept."""
    out = common.out.resolve()
    is_fleet = (out / INDEX_FILES[-1]).is_file()
    refuse_clashes(out, INDEX_FILES, common.overwrite or is_fleet, bags)
    paths = dict.fromkeys(bag.resolve() for bag in bags)
    jobs = [replace(common, bag=path, out=out / folder_name(path)) for path in paths]
    outcomes = [outcome for job in jobs if (outcome := _settled(job))]
    for outcome in outcomes:
        observer(outcome)
    settled = {outcome.job.bag for outcome in outcomes}
    if pending := [job for job in jobs if job.bag not in settled]:
        if ray_address:
            finished = workers.on_ray(pending, ray_address)
        else:
            finished = workers.on_this_machine(pending, worker_count)
        for job, error in finished:
            outcomes.append(Outcome(job, error))
            observer(outcomes[-1])
    errors = write_index(out, {str(o.job.bag): o.error for o in outcomes if o.error})
    return [replace(o, error=o.error or errors.get(str(o.job.out))) for o in outcomes]


def folder_name(bag: Path) -> str:
    """It depends on the bag's path alone, so it stays the same as a fleet grows."""
    digest = hashlib.sha256(bytes(bag)).hexdigest()[:8]
    return re.sub(r"[^\w-]+", "_", bag_name(bag))[:60] + f"-{digest}"


def _settled(job: Job) -> Outcome | None:
    """The outcome of a job that needs no worker."""
    try:
        request = job.request()
        earlier = None if job.overwrite else read_metrics(job.out)
    except (DrivesalError, OSError) as error:
        return Outcome(job, str(error))
    if earlier is None:
        return None
    if differing := [key for key, value in request.items() if earlier.get(key) != value]:
        text = f"{job.out} is from a run that differs in {', '.join(differing)}. Pass --overwrite."
        return Outcome(job, text)
    return Outcome(job, was_done=True)
