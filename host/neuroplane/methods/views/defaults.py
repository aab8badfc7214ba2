"""Training settings that follow from the size of a table. docs/views.md lists them."""

from neuroplane_reference.jobs import Network, NetworkJob

CHECKPOINTS = 12
# These reach further down, since a small table can be memorised in 8 epochs.
VALIDATED_CHECKPOINTS = 14

_RATE = 0.05
_NARROW_COLUMNS = 32
_MOST_STEPS = 2_000_000
_MOST_UPDATES = 2_000_000_000
_MOST_EPOCHS = 8192
_FEWEST_EPOCHS = 2


def default_rate(network: Network) -> float:
    """A step's effect grows with the number of columns, so wide tables get a lower rate."""
    return float(_RATE * min(1, _NARROW_COLUMNS / network.sizes[0]) ** 0.5)


def default_restarts(job: NetworkJob) -> int:
    return 32 if job.network.weight_count <= 2000 else 16


def default_epochs(job: NetworkJob, criterion: str, labelled: bool) -> int:
    steps = min(_MOST_STEPS, _MOST_UPDATES // job.network.weight_count)
    # Random targets only scramble a view with time, and without labels nothing says when to stop.
    if criterion == "random" or not labelled:
        steps //= 8
    return max(_FEWEST_EPOCHS, min(_MOST_EPOCHS, steps // len(job.rows)))
