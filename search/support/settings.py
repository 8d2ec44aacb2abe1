"""A settings class is a frozen dataclass whose fields carry their own help text and allowed values.

One declaration gives a setting's flag, its help text, its check and its key in a settings file.
"""

from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from typing import Any, NamedTuple

from search.errors import SelfplayError, check_range, quoted, unknown


class NumericOption(NamedTuple):
    """A numeric option's present value, and the values that it can take."""

    value: float
    low: float
    high: float
    is_whole: bool = False


def setting(
    default: Any, meaning: str, low: float = 0, high: float = 1, choices: Iterable[str] = (), is_flag: bool = True
) -> Any:
    """Declare a field of a settings class.

    A number must lie from `low` to `high`, which are 0 and 1 unless given. A name must be among the `choices`,
    if there are any. Users can set the field unless `is_flag` is false.
    """
    about = {"meaning": meaning, "range": (low, high), "choices": tuple(choices), "is_flag": is_flag}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class CheckedSettings:
    """This is the base of all settings classes. It refuses a value of the wrong type, or out of range."""

    def __post_init__(self) -> None:
        for each in (each for each in fields(self) if each.metadata):
            value = getattr(self, each.name)
            if each.type in (int, float):
                check_range(each.name, value, *each.metadata["range"], whole=each.type is int)
                object.__setattr__(self, each.name, int(value) if each.type is int else float(value))
            elif not isinstance(value, type(each.default)):
                raise SelfplayError(f"{each.name} must be like {each.default!r}, not {quoted(value)}")
            elif each.metadata["choices"] and value not in each.metadata["choices"]:
                raise unknown(each.name, str(value), each.metadata["choices"])

    @classmethod
    def flags(cls) -> dict[str, "Field[Any]"]:
        """Return the fields that users can set, by name."""
        return {each.name: each for each in fields(cls) if each.metadata.get("is_flag")}

    @classmethod
    def with_default(cls, name: str, default: Any) -> Any:
        """Declare one of this class's settings again, in a subclass, with another default."""
        return field(default=default, metadata=cls.__dataclass_fields__[name].metadata)


def read_number(name: str, text: str) -> float:
    """Read an option's value. A whole number is returned as an int."""
    try:
        number = float(text)
    except ValueError:
        raise SelfplayError(f"{name} must be a number, not {quoted(text)}") from None
    return int(number) if number.is_integer() else number
