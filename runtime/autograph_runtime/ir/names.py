"""Unique, nested names for a graph's operations."""


class Names:
    def __init__(self) -> None:
        self._repeats: dict[str, int] = {}  # each name in use, and the next suffix to try for it
        self._claims: list[tuple[str, str, int]] = []

    def claim(self, wanted: str) -> str:
        """Return `wanted`, with a suffix if it is taken."""
        name, first = wanted, self._repeats.get(wanted, 1)
        suffix = first
        while name in self._repeats:
            name, suffix = f"{wanted}_{suffix}", suffix + 1
        self._repeats[name] = 1
        self._repeats[wanted] = suffix
        self._claims.append((name, wanted, first))
        return name

    def mark(self) -> int:
        return len(self._claims)

    def release(self, mark: int) -> None:
        """Free the names claimed since `mark`, whose operations have been discarded."""
        while len(self._claims) > mark:
            name, wanted, suffix = self._claims.pop()
            self._repeats[wanted] = suffix
            del self._repeats[name]
