"""The paper's Eq. 5, exactly: the entries of least Euclidean distance minus alpha times cosine.

The dictionary and the queries are each split into compact leaves. A bounding box rules out most
pairs of leaves, a lower bound from the leading principal components rules out nearly all the
pairs that are left, and only the rest are compared in full. No bound can drop a true neighbour.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.threads import map_chunks

_COMPONENTS = 35
_BOX_AXES = 3
_DICTIONARY_LEAF, _QUERY_LEAF = 256, 1024
_BATCH = 48  # small enough that BLAS multiplies in place, and the products stay in cache
_ROUNDING = 1e-5  # of the squared lengths that go into a float32 bound


class _Leaves(NamedTuple):
    """Spectra in the order of their leaves."""

    position: Array  # into the spectra given
    starts: Array
    norm: Array
    reduced: Array  # (width, n): leading components, and the length of what they leave out
    low: Array  # (leaves, box axes)
    high: Array


def nearest_spectra(
    spectra: Array, entries: Array, queries: Array, alpha: float, neighbours: int
) -> Array:
    """(queries, neighbours): positions in `entries`, best first.

    `spectra` is (n, bands) float32; `entries` and `queries` are its rows' numbers.
    """
    neighbours = min(neighbours, len(entries))
    found = np.empty((len(queries), neighbours), np.int64)
    if not len(queries):
        return found
    sample = spectra[entries[:: max(1, len(entries) // 8000)]].astype(np.float64)
    mean = sample.mean(axis=0)
    axes = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, ::-1][:, :_COMPONENTS]
    known = _split(spectra, entries, mean, axes, _DICTIONARY_LEAF)
    asked = _split(spectra, queries, mean, axes, _QUERY_LEAF)
    dictionary = spectra.take(entries[known.position], axis=0)

    def search(leaves: slice) -> None:
        for leaf in range(leaves.start, leaves.stop):
            part = slice(asked.starts[leaf], asked.starts[leaf + 1])
            apart = known.low + known.high - asked.low[leaf] - asked.high[leaf]
            order = np.argsort((apart**2).sum(axis=1))
            rows = spectra.take(queries[asked.position[part]], axis=0)
            best = np.zeros((len(rows), neighbours), np.int64)
            _search(
                rows,
                asked.norm[part],
                asked.reduced[:, part].copy(),
                dictionary,
                *known[1:],
                order,
                float(alpha),
                best,
            )
            found[asked.position[part]] = known.position[best]

    map_chunks(search, len(asked.low), 1)
    return found


def _split(spectra: Array, rows: Array, mean: Array, axes: Array, leaf_size: int) -> _Leaves:
    """Halve along the widest of the leading components until the leaves are small."""
    norm, reduced = np.empty(len(rows)), np.empty((len(rows), axes.shape[1] + 1), np.float32)

    def reduce(part: slice) -> None:
        block = spectra.take(rows[part], axis=0).astype(np.float64)
        norm[part] = np.sqrt(np.einsum("ij,ij->i", block, block))
        block -= mean
        reduced[part, :-1] = kept = block @ axes
        left_out = np.einsum("ij,ij->i", block, block) - np.einsum("ij,ij->i", kept, kept)
        reduced[part, -1] = np.sqrt(left_out.clip(0))

    map_chunks(reduce, len(rows), 1024)
    leading = np.ascontiguousarray(reduced[:, :_BOX_AXES].T)
    leaves, pending = [], [np.arange(len(rows))]
    while pending:
        members = pending.pop()
        if len(members) <= leaf_size:
            leaves.append(members)
            continue
        widest = leading[:, members[:: len(members) // 128]].var(axis=1).argmax()
        half = math.ceil(len(members) / leaf_size / 2) * leaf_size
        members = members[np.argpartition(leading[widest, members], half)]
        pending += [members[:half], members[half:]]
    index, starts = np.concatenate(leaves), np.cumsum([0, *map(len, leaves)])
    reduced = reduced.take(index, axis=0)
    low, high = (f.reduceat(reduced[:, :_BOX_AXES], starts[:-1]) for f in (np.minimum, np.maximum))
    return _Leaves(index, starts, norm[index], np.ascontiguousarray(reduced.T), low, high)


@kernel
def _reach(
    worst: float, norm: float, low_norm: float, high_norm: float, alpha: float, slack: float
) -> float:
    """The squared distance beyond which no entry with a norm in this range can beat `worst`.

    Costs here are Eq. 5 plus alpha, which is d + alpha (1 - cos),
    and 1 - cos = (d^2 - (|q| - |e|)^2) / 2|q||e|.
    """
    if worst == np.inf or norm * low_norm == 0:
        return worst * worst * 1.001 + slack
    gap = max(abs(norm - low_norm), abs(norm - high_norm))
    k = alpha / (2 * norm * high_norm)
    c = worst + k * gap * gap
    return min(worst, 2 * c / (1 + math.sqrt(1 + 4 * k * c))) ** 2 * 1.001 + slack


@kernel
def _search(
    queries: Array,
    query_norm: Array,
    query_reduced: Array,
    dictionary: Array,
    starts: Array,
    norm: Array,
    reduced: Array,
    low: Array,
    high: Array,
    order: Array,
    alpha: float,
    best: Array,
) -> None:
    width, count = query_reduced.shape
    cost = np.full(best.shape, np.inf)
    # Centred on these queries, the products below lose little to rounding.
    centre = query_reduced[:, 0].copy()
    centred, left_squared = _centred(query_reduced, 0, count, centre)
    left = np.ascontiguousarray(centred.T)
    gap, active = np.empty(count, np.float32), np.empty(count, np.int64)
    gathered = np.empty((_BATCH, width), np.float32)
    products = np.empty(_BATCH * _DICTIONARY_LEAF, np.float32)
    flags, passed = np.empty(_DICTIONARY_LEAF, np.uint8), np.empty(2 * _DICTIONARY_LEAF, np.int64)
    words = flags.view(np.uint64)
    slack = _ROUNDING * _ROUNDING * (query_norm.max() ** 2 + 1)
    reach = np.empty(count)
    for leaf in order:
        first, size = starts[leaf], starts[leaf + 1] - starts[leaf]
        low_norm, high_norm = norm[first : first + size].min(), norm[first : first + size].max()
        _box_gaps(query_reduced, low[leaf], high[leaf], gap)
        wanted = 0
        for q in range(count):
            if gap[q] <= cost[q, -1] ** 2 * 1.001 + slack:
                reach[q] = _reach(cost[q, -1], query_norm[q], low_norm, high_norm, alpha, slack)
                active[wanted] = q
                wanted += gap[q] <= reach[q]
        if wanted == 0:
            continue
        right, right_squared = _centred(reduced, first, size, centre)
        flags[:] = 0
        for start in range(0, wanted, _BATCH):
            rows = min(_BATCH, wanted - start)
            for a in range(rows):
                for k in range(width):
                    gathered[a, k] = -2 * left[active[start + a], k]
            bounds = products[: rows * size].reshape(rows, size)
            np.dot(gathered[:rows], right, bounds)
            for a in range(rows):
                q = active[start + a]
                most: Any = np.float32(reach[q] - left_squared[q])
                for p in range(_within(bounds, a, right_squared, most, flags, words, passed)):
                    if bounds[a, passed[p]] + right_squared[passed[p]] > most:
                        continue
                    entry, worst = first + passed[p], cost[q, -1]
                    value = _cost(
                        queries, q, dictionary, entry, query_norm[q], norm[entry], alpha, worst
                    )
                    if value < worst:
                        _insert(cost, best, q, value, entry)
                        nearer = _reach(
                            cost[q, -1], query_norm[q], low_norm, high_norm, alpha, slack
                        )
                        most = np.float32(nearer - left_squared[q])


@kernel
def _within(
    bounds: Array, row: int, offsets: Array, most: float, flags: Array, words: Array, passed: Array
) -> int:
    """List the columns whose bound is at most `most`. `words` is `flags`, eight at a time."""
    for e in range(len(offsets)):
        flags[e] = bounds[row, e] + offsets[e] <= most
    busy = 0
    for word in range((len(offsets) + 7) // 8):
        passed[len(passed) - 1 - busy] = word
        busy += words[word] != 0
    count = 0
    for b in range(busy):
        start = 8 * passed[len(passed) - 1 - b]
        for k in range(8):
            passed[count] = start + k
            count += flags[start + k]
    return count


@kernel
def _centred(points: Array, first: int, size: int, centre: Array) -> tuple[Array, Array]:
    """Some columns less the centre, and a little under their squared lengths."""
    moved, squared = np.empty((len(centre), size), np.float32), np.zeros(size, np.float32)
    for k in range(len(centre)):
        source, target, middle = points[k, first : first + size], moved[k], centre[k]
        for i in range(size):
            target[i] = source[i] - middle
            squared[i] += target[i] * target[i] * np.float32(1 - _ROUNDING)
    return moved, squared


@kernel
def _box_gaps(leading: Array, low: Array, high: Array, squared: Array) -> None:
    squared[:] = 0
    for k in range(len(low)):
        below, above = low[k], high[k]
        for q in range(len(squared)):
            gap = leading[k, q] - min(max(leading[k, q], below), above)
            squared[q] += gap * gap


@kernel
def _cost(
    queries: Array,
    q: int,
    dictionary: Array,
    e: int,
    a: float,
    b: float,
    alpha: float,
    worst: float,
) -> float:
    """In float32 first, and again in float64 if it may beat `worst`."""
    rough = np.float32(0)
    for k in range(queries.shape[1]):
        rough += (queries[q, k] - dictionary[e, k]) * (queries[q, k] - dictionary[e, k])
    if _cost_of(float(rough) * (1 - _ROUNDING), a, b, alpha) > worst:
        return np.inf
    squared = 0.0
    for k in range(queries.shape[1]):
        squared += (np.float64(queries[q, k]) - dictionary[e, k]) ** 2
    return _cost_of(squared, a, b, alpha)


@kernel
def _cost_of(squared: float, a: float, b: float, alpha: float) -> float:
    one_less_cosine = (squared - (a - b) ** 2) / (2 * a * b) if a * b > 0 else 1.0
    return math.sqrt(squared) + alpha * max(one_less_cosine, 0.0)


@kernel
def _insert(cost: Array, best: Array, q: int, value: float, entry: int) -> None:
    place = cost.shape[1] - 1
    while place and cost[q, place - 1] > value:
        cost[q, place], best[q, place] = cost[q, place - 1], best[q, place - 1]
        place -= 1
    cost[q, place], best[q, place] = value, entry
