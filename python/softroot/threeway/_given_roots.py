"""The ``roots`` and the ``init`` that a user gives RootClus, as labels for the core."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity import Proximities
from softroot.proximity._cells import as_names, is_series, places_of, some
from softroot.threeway._base import as_labels

Labels = NDArray[np.int64]


def fixed_roots(roots: Any, data: Proximities) -> tuple[Labels, tuple[str | None, ...] | None]:
    """Read ``roots`` as root labels, with the roots' names if it has any."""
    n_objects = data.shape[1]
    if isinstance(roots, Mapping):
        keys = enumerate(map(str, as_names(roots, "The names of roots")))
        names = tuple(None if key == f"R{j}" else key for j, key in keys)
        return _from_groups(list(roots.values()), data), names
    if isinstance(roots, list | tuple) and all(map(_is_group, roots)):
        return _from_groups(list(roots), data), None
    allowed = (
        f"lists of objects, a dictionary of such lists, or integer root labels of shape "
        f"{(n_objects,)}"
    )
    labels = as_labels(_by_object(roots, data, "roots"), [(n_objects,)], allowed, "roots")
    return labels, None


def start(init: Any, data: Proximities) -> dict[str, Labels]:
    """Read ``init`` as the core's ``init_root_labels``, its ``init_labels``, or both."""
    n_subjects, n_objects = data.shape[:2]
    shapes = {"init_root_labels": (n_objects,), "init_labels": (n_subjects, n_objects)}
    allowed = (
        f"'auto', 'mean', 'random', integer root labels of shape {(n_objects,)}, labels of shape "
        f"{(n_subjects, n_objects)}, or a pair of both"
    )
    if isinstance(init, tuple | list) and len(init) == 2 and np.ndim(init[1]) == 2:
        return {
            name: as_labels(_by_object(part, data, "init"), [shape], allowed)
            for (name, shape), part in zip(shapes.items(), init, strict=True)
        }
    labels = as_labels(_by_object(init, data, "init"), shapes.values(), allowed)
    return {name: labels for name, shape in shapes.items() if shape == labels.shape}


def _is_group(item: Any) -> bool:
    return np.iterable(item) and not isinstance(item, str)


def _by_object(labels: Any, data: Proximities, what: str) -> Any:
    """Align a pandas series by its index. Objects that it lacks are in no root."""
    if not is_series(labels):
        return labels
    aligned = np.full(data.shape[1], -1, np.result_type(np.asarray(labels), np.int64))
    aligned[_places(labels.index, data, what)] = labels
    return aligned


def _from_groups(groups: list[Any], data: Proximities) -> Labels:
    if odd := [group for group in groups if not _is_group(group)]:
        raise ValueError(f"roots must map each root's name to a list of objects, got {some(odd)}.")
    groups = list(map(list, groups))
    if small := [group for group in groups if len(group) < 2]:
        raise ValueError(f"roots must each have at least 2 objects, got {some(small)}.")
    members = [name for group in groups for name in group]
    if shared := [name for name, times in Counter(map(str, members)).items() if times > 1]:
        raise ValueError(f"roots must not overlap, but {some(shared)} repeat: list each once.")
    labels = np.full(data.shape[1], -1)
    places = _places(members, data, "roots")
    labels[places] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return labels


def _places(names: Any, data: Proximities, what: str) -> NDArray[np.intp]:
    objects = data.objects or tuple(range(data.shape[1]))
    cure = "Correct the spelling, or leave out the objects that these data lack."
    return places_of(as_names(names, f"The objects of {what}"), objects, what, "objects", cure)
