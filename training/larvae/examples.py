"""Training examples for both networks, cut from simulated dishes."""

import numpy as np

from punctum.fish.bodies.build import Build
from punctum.fish.bodies.dish import Posed, curve, photograph
from punctum.fish.planes import shrink
from punctum.fish.registration.axis import Axis
from punctum.fish.registration.mapping import KNOTS
from punctum.fish.registration.search import find_guesses
from punctum.fish.registration.tracing import settle
from punctum.fish.registration.views import STRIDE, STRIP_SHAPE, Frame, overview, to_strip

SIDE, TILE = 416, 128
LOOKS = {"brightfield": 0.62, "dark field": 0.08, "vessels": 0.13, "stain": 0.17}
STORED = 24  # Inputs are kept as bytes, times this.
ROWS, COLUMNS = (side // STRIDE for side in STRIP_SHAPE)
NO_LARVA = np.zeros(3 * COLUMNS + 12)


def dish(rng):
    """Return an image and its larvae."""
    length, crowded = rng.uniform(150, 200), rng.random() < 0.3
    larvae, taken = [], np.full((1, 2), -1e3)
    for _ in range(20):
        roll = rng.uniform(-1.57, 1.57) if rng.random() < 0.25 else rng.normal(0, 0.25)
        dead = rng.random() < 0.07
        bend = 1.3 if dead or rng.random() < 0.12 else 0.25
        along = np.linspace(-0.5, 0.5, 10)
        headings = rng.normal(0, bend) * along + rng.normal(0, 0.3 * bend) * np.cos(6 * along)
        headings += rng.normal(0, 0.4 * bend) * (along > rng.uniform(-0.4, 0.8))
        middle, heading = rng.uniform(60, SIDE - 60, 2), rng.uniform(0, 2 * np.pi)
        if crowded and larvae and rng.random() < 0.4:  # Side by side.
            other = larvae[-1].axis
            middle = other.place(rng.normal(0.5, 0.2) * length, rng.uniform(0.1, 0.2) * length)
            middle = middle.clip(60, SIDE - 60)
            heading = np.arctan2(*other.tangent(length / 2)) + rng.normal(
                rng.choice([0, 3.14]), 0.2
            )
        axis = curve(middle, length * rng.uniform(0.88, 1.12), heading + headings)
        line = axis.place(np.linspace(0, axis.length, 12))
        gaps = np.linalg.norm(line[:, None] - taken, axis=-1).min(1) / length
        if (gaps < 0.08).sum() > 3 if crowded else gaps.min() < 0.17:
            continue
        larvae.append(Posed(Build.draw(rng, roll, dead), axis, int(rng.choice([-1, 1]))))
        taken = np.vstack([taken, line])
        if len(larvae) == (6 if crowded else 4):
            break
    return _photographed(rng, larvae, larvae[0].axis), larvae


def empty_dish(rng):
    """Return an image of clutter alone, at any scale."""
    headings = np.full(2, rng.uniform(0, 2 * np.pi))
    return _photographed(
        rng, [], curve(rng.uniform(60, SIDE - 60, 2), rng.uniform(90, 350), headings)
    )


def tile(rng, image, bodies):
    """Return an input for the finder, and its answer: heads, a weight, and offsets to the spine."""
    wanted = rng.uniform(44, 96) if rng.random() < 0.88 else rng.uniform(170, 400)
    zoom = wanted / bodies[0].axis.length if bodies else 0.2 * 5 ** rng.random()
    size = np.minimum(TILE / zoom, SIDE) * np.ones(2)
    first = rng.uniform(0, SIDE - size)
    if bodies and rng.random() < 0.2:  # One larva that fills the frame, or more.
        first, size = _crop(rng, bodies[rng.integers(len(bodies))])
        size = np.minimum(size, TILE / zoom)
    (top, left), (height, width) = first.astype(int), size.astype(int)
    small, pixel = shrink(image[top : top + height, left : left + width], zoom)
    planes = overview(small)[:, :TILE, :TILE]
    planes = np.pad(planes, [(0, 0), (0, TILE - planes.shape[1]), (0, TILE - planes.shape[2])])
    cells = np.indices((TILE // STRIDE,) * 2)
    heads, offsets = np.zeros(cells.shape[1:]), np.zeros((2 * len(KNOTS), *cells.shape[1:]))
    for body in bodies if wanted < 100 else ():
        places = np.vstack([(body.eye + body.yolk) / 2, body.spine])
        head, *spine = (places - (top, left) + 0.5) / pixel / STRIDE - 0.5
        if (head < -0.5).any() or (head > np.divide(small.shape, STRIDE) - 0.5).any():
            continue
        near = np.exp(-((cells - head[:, None, None]) ** 2).sum(0) / (2 * 1.1**2))
        own = (np.array(spine)[..., None, None] - cells).reshape(offsets.shape)
        offsets, heads = np.where(near > heads, own, offsets), np.maximum(heads, near)
    return _stored(planes), np.concatenate([heads[None], offsets]).astype(np.float16)


def strip(rng, frame, image, larva, body):
    """Return an input for the tracer along a wrong guess, with its edges, points and verdicts."""
    shift = np.zeros(2)
    if rng.random() < 0.22:
        first, size = _crop(rng, body)
        (top, left), (height, width) = first.astype(int), size.astype(int)
        frame, shift = Frame(image[top : top + height, left : left + width]), np.array([top, left])
    axis = Axis(_misplaced(rng, body.axis) - shift)
    upper, lower = body.upper[::3], body.lower[::3]
    places = np.vstack([body.snout, body.tail, body.eye, body.yolk, upper, lower])
    cells = to_strip(axis, places - shift)
    points, edges = cells[:4], np.split(cells[4:], 2)
    columns = np.arange(COLUMNS)
    rows = [np.interp(columns, np.maximum.accumulate(e[:, 1]), e[:, 0]) for e in edges]
    on_body = (columns > points[0, 1] - 1) & (columns < points[1, 1] + 1)
    rolled = np.clip((abs(larva.build.roll) - 0.75) / 0.4, 0, 1)
    verdicts = [1, body.belly_side > 0, rolled, larva.build.dead]
    return _stored(frame.strip(axis)), np.r_[*rows, on_body, points.ravel(), verdicts]


def false_strip(rng, frame, bodies):
    """Return a strip along no larva: from a tail to its head, on part of one, or across one."""
    body, kind = bodies[rng.integers(len(bodies))], rng.random()
    length = body.axis.length
    if kind < 0.3:
        spine = body.spine[::-1] + rng.normal(0, 0.015 * length, body.spine.shape)
    elif kind < 0.6:
        along = rng.uniform(0.05, 0.6) + KNOTS * rng.uniform(0.2, 0.55) * rng.choice([-1, 1])
        spine = body.axis.place(along * length, rng.normal(0, 0.02) * length)
    else:
        headings = rng.uniform(0, 6.3) + rng.normal(0, 0.15, 5).cumsum()
        axis = curve(np.zeros(2), length * rng.uniform(0.4, 2.2), headings)
        spine = axis.place(KNOTS * axis.length) - axis.place(0.12 * axis.length) + body.yolk
    if _near_any(spine, bodies):
        return false_strip(rng, frame, bodies)
    return _stored(frame.strip(Axis(spine))), NO_LARVA


def examples(seed, dishes):
    """Return the inputs and answers of the finder, and those of the tracer."""
    rng, tiles, strips = np.random.default_rng(seed), [], []
    for index in range(dishes):
        if index % 2:
            image = empty_dish(rng)
            tiles += [tile(rng, image, []) for _ in range(3)]
        image, larvae = dish(rng)
        frame, bodies = Frame(image), [larva.body for larva in larvae]
        tiles += [tile(rng, image, bodies) for _ in range(4)]
        for larva, body in zip(larvae, bodies, strict=True):
            if frame.holds(body.eye):
                strips += [strip(rng, frame, image, larva, body) for _ in range(3)]
        strips += [false_strip(rng, frame, bodies) for _ in range(2)]
    return _stacked(tiles), _stacked(strips)


def mistakes(seed, dishes):
    """Return strips on which the networks, as they stand, see larvae that are not there."""
    rng, strips = np.random.default_rng(seed), []
    for index in range(dishes):
        image, larvae = (empty_dish(rng), []) if index % 3 else dish(rng)
        frame, bodies = Frame(image), [larva.body for larva in larvae]
        guesses = [g for g in find_guesses(frame) if not _near_any(g.spine, bodies)]
        for guess in guesses[:7]:
            axes = [Axis(guess.spine)]
            trace = settle(frame, axes[0])
            if trace and trace.larva > 0.2 and not _near_any(trace.body.spine, bodies):
                axes += [trace.body.axis, Axis(_misplaced(rng, trace.body.axis))]
            strips += [(_stored(frame.strip(axis)), NO_LARVA) for axis in axes]
    return _stacked(strips)


def _misplaced(rng, axis):
    """Return a spine whose ends are well off, so that the tracer cannot just confirm its guess."""
    along = KNOTS + rng.normal(0, 0.03) * (1 - KNOTS) + rng.uniform(-0.17, 0.22) * KNOTS
    bow = 4 * KNOTS * (1 - KNOTS)
    across = rng.normal(0, [0.03, 0.08, 0.04]) @ [1 - KNOTS, KNOTS**1.5, bow]
    across += rng.normal(0, 0.008, len(KNOTS))
    return axis.place(along * axis.length, rng.uniform(0.25, 1) * across * axis.length)


def _near_any(spine, bodies):
    """Whether a line starts on a larva's head and yolk, at about its size."""
    return any(np.hypot(*(spine - b.spine)[:2].T).max() < 0.13 * b.axis.length for b in bodies)


def _photographed(rng, larvae, site):
    look = rng.choice(list(LOOKS), p=list(LOOKS.values()))
    image = photograph(larvae, site, look, (SIDE, SIDE), rng)
    return -image if rng.random() < 0.04 else image


def _stacked(rows):
    return [np.stack(column) for column in zip(*rows, strict=True)]


def _crop(rng, body):
    """Return the corner and size of a frame round a larva, which may lose its tail or snout."""
    length = body.axis.length
    kept = body.axis.place(
        np.linspace(rng.uniform(-0.05, 0.06), rng.uniform(0.55, 1.15), 6) * length
    )
    kept = np.vstack([kept, body.yolk + 0.06 * length, body.yolk - 0.06 * length])
    margins = rng.exponential(0.05, (2, 2)) * length
    first = np.clip(kept.min(0) - margins[0], 0, SIDE - 32)
    return first, np.clip(kept.max(0) + margins[1], first + 32, SIDE) - first


def _stored(planes):
    return np.clip(planes * STORED, -127, 127).round().astype(np.int8)
