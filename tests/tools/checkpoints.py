"""Looks into the checkpoint directory of a test."""

from conftest import wait_until


def saved_by_sinks(sh):
    return [int(path.stem) for path in sh.folder.glob("state/ep-sink-*/*.checkpoint")] or [0]


def newest_complete(sh):
    """A sink removes its older checkpoints when one has become complete."""
    return min(saved_by_sinks(sh))


def wait_for_checkpoint(sh):
    """Waits until a complete checkpoint covers all that has been delivered so far."""
    newest = max(saved_by_sinks(sh))
    wait_until(lambda: newest_complete(sh) > newest + 1)
