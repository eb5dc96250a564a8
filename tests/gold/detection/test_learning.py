import numpy as np
import pandas as pd
import pytest
from planted_gold import counts, draw, grouped
from reviewed_gold import errors, errors_before_and_after, study_with_impostors

from punctum.base.errors import InputError
from punctum.gold.detection import Look, Spots, detect, find_spots, judge, learn_lesson, learn_looks
from punctum.gold.sizes import Size

PLACES = grouped("single", 400)


def particles(spots, looks, lesson=None):
    return judge(spots, looks, lesson).query("score >= 1")


def test_a_control_is_judged_by_the_look_of_the_labelled_images():
    dust = draw(PLACES, 400, depth=0.06, noise=2)
    assert len(detect(dust, 10)) > 20  # alone, nothing says that gold would be darker
    labelled, control, sparse = (
        find_spots(image, 10)
        for image in (draw(PLACES, 400, noise=2), dust, draw(PLACES[:1], 400, noise=2))
    )
    looks = learn_looks([labelled, control, sparse])
    found = [len(particles(spots, looks)) for spots in (labelled, control, sparse)]
    assert found == [len(PLACES), 0, 1]


def test_looks_are_shared_between_magnifications():
    images = [find_spots(draw(PLACES, 400, 1.2 * given), given) for given in (8, 14)]
    assert learn_looks(images)[0].scale == pytest.approx(1.2, rel=0.06)


def test_the_poor_spots_of_one_size_do_not_raise_the_bar_of_another():
    rows = [(10, -3.0)] * 30 + [(10, 8.0)] * 30 + [(20, 8.0)] * 30 + [(10, -1.0), (20, -1.0)]
    table = pd.DataFrame(rows, columns=["measured_px", "log_odds"])
    table = table.assign(y=table.index, x=0, contrast=0.5, depth=1.0, signal=1.0)
    found = particles(Spots(table, (Size(10, 10), Size(20, 20))), [Look(count=30)] * 2)
    assert found["diameter_px"].value_counts().to_dict() == {10: 30, 20: 31}


def test_thirty_answers_mend_the_other_images():
    before, after = errors_before_and_after(study_with_impostors(6))
    assert before > 30
    assert after < 2 / 3 * before


def test_rejections_alone_do_not_cost_the_true_particles():
    study = study_with_impostors(4)
    looks = learn_looks([spots for spots, _ in study])
    answered = []
    for spots, truth in study[:2]:
        found = particles(spots, looks)
        is_false = [counts(truth, found.loc[[row]], 10)[0] == 0 for row in found.index]
        answered.append((spots, found[is_false].assign(is_gold=False)))
    lesson = learn_lesson(answered, looks)
    assert lesson.accepted == 0
    assert errors(study[2:], looks, lesson) < errors(study[2:], looks)
    for spots, truth in study[2:]:
        assert counts(particles(spots, looks, lesson), truth, 10)[0] >= 0.95 * len(truth)


def test_reclassifying_moves_the_boundary_between_sizes():
    small, middling, large = (
        draw(PLACES[:count], 400, size) for count, size in ((25, 10), (6, 13.6), (25, 20))
    )
    spots = find_spots(np.hstack([middling, small, large]), [10, 20])
    looks = learn_looks([spots])
    answers = pd.DataFrame(PLACES[:6], columns=["y", "x"]).assign(is_gold=True, diameter_px=20)
    for lesson, size in ((None, 10), (learn_lesson([(spots, answers)], looks), 20)):
        found = particles(spots, looks, lesson)
        assert found.loc[found["x"] < 400, "diameter_px"].tolist() == [size] * 6
        assert set(found.loc[found["x"].between(400, 800), "diameter_px"]) == {10}


def test_answers_where_nothing_was_seen_are_too_few():
    spots = find_spots(draw(PLACES[:1], 400), 10)
    answers = pd.DataFrame(PLACES, columns=["y", "x"]).assign(is_gold=True, diameter_px=np.nan)
    with pytest.raises(InputError, match="at least 5 corrected spots, and there are 1"):
        learn_lesson([(spots, answers)], learn_looks([spots]))
