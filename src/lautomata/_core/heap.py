"""A binary min-heap in two arrays, for kernels that may not allocate. The caller keeps the size and leaves room."""

from lautomata._core.compiling import Floats, Ints, inlined


@inlined
def push(keys: Floats, items: Ints, size: int, key: float, item: int) -> int:
    """Add an item, and return the new size."""
    hole = size
    while hole > 0 and keys[(hole - 1) >> 1] > key:
        parent = (hole - 1) >> 1
        keys[hole], items[hole] = keys[parent], items[parent]
        hole = parent
    keys[hole], items[hole] = key, item
    return size + 1


@inlined
def pop(keys: Floats, items: Ints, size: int) -> int:
    """Remove the least item, which stands at index 0, and return the new size."""
    size -= 1
    key, item = keys[size], items[size]
    hole, child = 0, 1
    while child < size:
        child += keys[child + 1] < keys[child]  # index `size` still holds `key`, so this is safe at the edge
        if keys[child] >= key:
            break
        keys[hole], items[hole] = keys[child], items[child]
        hole, child = child, 2 * child + 1
    keys[hole], items[hole] = key, item
    return size
