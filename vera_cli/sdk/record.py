"""The base of the SDK's value types, which can gain fields without breaking an extension."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self


class Record:
    """Reads like a named tuple, but unpacks only its first fields, as `os.stat_result` does."""

    _fields: ClassVar[tuple[str, ...]]
    _unpacked: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, unpacks: int = 0) -> None:
        if unpacks:  # or else it is an extension's subclass
            cls._fields = tuple(cls.__annotations__)
            cls._unpacked = cls._fields[:unpacks]

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._unpacked)

    def __len__(self) -> int:
        return len(self._unpacked)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        return cls(*values)

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)
