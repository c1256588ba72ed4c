from scube.perception.mvsplat.neighbours import GOOD_WORTH, MOST_NEIGHBOURS, choose_neighbours
from tests.perception.mvsplat.photos import camera_at

RIG = [camera_at(), camera_at(-0.2, 0.5, 55), camera_at(-0.2, -0.5, -55)]


def test_a_stereo_pair_is_matched():
    assert choose_neighbours([camera_at(), camera_at(y=-0.3)], least_rig_worth=GOOD_WORTH) == [[1], [0]]


def test_a_turn_on_the_spot_and_opposite_views_are_not():
    assert choose_neighbours([camera_at(), camera_at(0.01, yaw=15), camera_at(-3, yaw=180)]) == [[], [], []]


def test_a_rigs_slivers_of_overlap_count_only_if_wanted():
    assert all(choose_neighbours(RIG))
    assert not any(choose_neighbours(RIG, least_rig_worth=GOOD_WORTH))


def test_each_view_of_a_drive_gets_a_few_near_partners():
    for index, others in enumerate(choose_neighbours([camera_at(3.0 * step) for step in range(30)])):
        assert len(others) == MOST_NEIGHBOURS
        assert all(0 < abs(other - index) <= 3 for other in others)
