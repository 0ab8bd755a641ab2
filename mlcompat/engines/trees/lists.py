"""Sorting and dividing lists of items."""

import numpy as np

from mlcompat.compiled.jit import inlined, subroutine
from mlcompat.compiled.packing import PACK, can_pack, pack
from mlcompat.engines.trees.state import LEFT, RIGHT, WIDEST_DIGIT, Growth, Sample, Scratch

_FEW_ITEMS = 40
_ITEM_BITS = 32


@inlined
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def clear(values: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] = 0


@subroutine
def divide(items: np.ndarray, sides: np.ndarray, spare: np.ndarray) -> tuple[int, int]:
    """Put the left items first and the right ones next, each in their order, and count both."""
    left = right = np.int64(0)
    packs = len(items) // PACK if can_pack() else 0
    for number in range(packs):
        start, masks = number * PACK, 0
        for lane in range(PACK):
            masks += sides[items[np.uint64(start + lane)]] << lane
        right += pack(items, start, masks >> PACK, spare, right)
        left += pack(items, start, masks & RIGHT - 1, items, left)
    for item in items[packs * PACK :]:
        side = sides[item]
        items[np.uint64(left)] = spare[np.uint64(right)] = item
        left += side & LEFT
        right += side >> PACK
    copy(spare[:right], items[left:])
    return int(left), int(right)


@subroutine
def sort_items(items: np.ndarray, ranks: np.ndarray, rows: np.ndarray, scratch: Scratch) -> None:
    """Order ascending items by rank, in the scratch list. Many items take a radix sort."""
    count, bins = len(items), scratch.bins
    keys, moved, result = scratch.keys[:count], scratch.keys[count:], scratch.items[:count]
    used = np.int64(0)
    for at in range(count):
        rank = np.int64(ranks[rows[items[at]]])
        keys[at] = rank << _ITEM_BITS | items[at]
        used |= rank
    if count <= _FEW_ITEMS:
        for at in range(count):
            below = 0
            for other in range(count):
                below += keys[other] < keys[at]
            result[below] = items[at]
        return
    bits = _bit_length(int(used | 1))
    passes = -(-bits // min(_bit_length(count) + 1, WIDEST_DIGIT))
    digit = -(-bits // passes)
    mask = (1 << digit) - 1
    for done in range(passes):
        shift = _ITEM_BITS + done * digit
        clear(bins[: mask + 1])
        for at in range(count):
            bins[np.uint64(keys[at] >> shift & mask)] += 1
        start = 0
        for value in range(mask + 1):
            bins[value], start = start, start + bins[value]
        for at in range(count):
            home = np.uint64(keys[at] >> shift & mask)
            moved[bins[home]] = keys[at]
            bins[home] += 1
        keys, moved = moved, keys
    for at in range(count):
        result[at] = keys[at]


@inlined
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@subroutine
def list_by(sample: Sample, growth: Growth, node: np.void, predictor: int, scratch: Scratch) -> int:
    """Put a node's items in the scratch list by a predictor, and count those that have it."""
    items = growth.lists[predictor if growth.presorted else 0][node["begin"] : node["end"]]
    if growth.presorted:
        copy(items, scratch.items)
    else:
        sort_items(items, sample.ranks[predictor], sample.rows, scratch)
    return count_present(sample, scratch.items[: len(items)], predictor)


@inlined
def count_present(sample: Sample, items: np.ndarray, predictor: int) -> int:
    """Count the sorted items that have the predictor."""
    count, ranks = len(items), sample.ranks[predictor]
    while count and ranks[sample.rows[items[count - 1]]] == len(ranks):
        count -= 1
    return count


@inlined
def differ(sample: Sample, predictor: int, item: int, other: int) -> bool:
    ranks = sample.ranks[predictor]
    return ranks[sample.rows[item]] != ranks[sample.rows[other]]


@inlined
def run_end(sample: Sample, items: np.ndarray, predictor: int, start: int) -> int:
    """Find the end of the run of equal values that begins at `start` among sorted items."""
    end = start + 1
    while end < len(items) and not differ(sample, predictor, items[start], items[end]):
        end += 1
    return end


@subroutine
def order_by(keys: np.ndarray, order: np.ndarray) -> None:
    """Fill `order` with the positions of the keys, lowest and then first (Shell, 1959)."""
    for at in range(len(order)):
        order[at] = at
    gap = len(order)
    while gap > 1:
        gap = gap * 3 // 8 | 1
        for start in range(gap, len(order)):
            at, moving = start, order[start]
            while at >= gap:
                other = order[at - gap]
                if keys[other] < keys[moving] or (keys[other] == keys[moving] and other < moving):
                    break
                order[at] = other
                at -= gap
            order[at] = moving
