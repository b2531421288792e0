"""A restore wakes no agent a second time."""

import pytest

from brain.control import backups
from tests.support.backups import destroy, spare
from tests.support.calendars import act, shown
from tests.support.loopback import until


@pytest.mark.parametrize("harm", [spare, destroy])
async def test_events_come_back_from_a_backup_and_an_occurrence_that_has_woken_does_not_again(brain, tmp_path, harm):
    await brain.store.pause.begin()
    await act(brain.control, "add_event", title="Kept", when="2037-03-06")
    await act(brain.control, "add_event", title="Check", when="in 2 seconds", brief="Look", scope="#eng")
    await backups.back_up(brain.home, file := tmp_path / "backup")
    await brain.store.pause.end()
    await until(lambda: brain.slack.posts)
    await brain.settled()
    await brain.stop()
    harm(brain.home)
    await backups.restore(brain.home, file)
    await brain.start()
    assert (await shown(brain.control), await brain.store.calendar.due()) == (["03-06 Kept"], [])
