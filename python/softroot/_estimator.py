"""What all estimators share: one frozen result, read by the trailing-underscore attributes."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Base of the result objects.

    Fields hold only arrays, numbers, text, None, and tuples or dictionaries of those, so that
    every result can be saved without pickle. Arrays are read-only.
    """

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def summary(self) -> str:
        """Describe the fit as a plain-text report."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()


class FromResult(Generic[Value]):
    """An attribute ``name_`` that reads ``result_.name``."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = name.removesuffix("_")

    def __get__(self, estimator: "Estimator | None", owner: type | None = None) -> Value:
        if estimator is None:
            return self  # type: ignore[return-value]
        return getattr(estimator._fitted(), self._field)


class Estimator(BaseEstimator):
    """Base of the estimators.

    All fitted state is in ``result_``, which ``fit`` assigns last: a fit that fails or is
    interrupted leaves the estimator as it was.
    """

    #: The parameters that Python acts on. The core must read all the others.
    _python_parameters: ClassVar[tuple[str, ...]] = ("n_threads", "random_state", "verbose")

    result_: Any

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    def _fitted(self) -> Any:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self.result_

    def _core_params(self) -> Any:
        """Gather the core's options. ``get_params`` would take longer than a small fit."""
        return {name: getattr(self, name) for name in self._core_param_names()}

    @classmethod
    @cache
    def _core_param_names(cls) -> tuple[str, ...]:
        # A user's subclass may have further parameters, of which the core knows nothing.
        own: Any = next(base for base in cls.__mro__ if base.__module__.startswith("softroot."))
        return tuple(name for name in own._get_param_names() if name not in own._python_parameters)
