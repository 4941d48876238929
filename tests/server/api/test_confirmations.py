from dataclasses import replace

import pytest

from fumehood import SkillError
from fumehood.api.confirmations import LIFETIME_SECONDS, MAX_PENDING, Confirmations, Intent

INTENT = Intent("ada", "discard", {"jar": 1}, "s-1")


@pytest.mark.parametrize(
    "change", [{"user_id": "bo"}, {"skill": "x"}, {"params": {"jar": True}}, {"session_id": None}]
)
def test_an_id_is_bound_to_each_part_of_the_call(change):
    confirmations = Confirmations()
    with pytest.raises(SkillError):
        confirmations.redeem(confirmations.issue(INTENT), replace(INTENT, **change))


def test_an_id_expires():
    confirmations = Confirmations(iter([0, LIFETIME_SECONDS + 1]).__next__)
    with pytest.raises(SkillError):
        confirmations.redeem(confirmations.issue(INTENT), INTENT)


def test_many_ids_push_out_only_their_own_users():
    confirmations, other = Confirmations(), replace(INTENT, user_id="bo")
    kept = confirmations.issue(other)
    oldest, *_ = [confirmations.issue(INTENT) for _ in range(MAX_PENDING + 1)]
    confirmations.redeem(kept, other)
    with pytest.raises(SkillError):
        confirmations.redeem(oldest, INTENT)
