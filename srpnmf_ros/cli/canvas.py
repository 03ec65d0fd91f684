"""A view from above in plain characters, which any terminal shows: +x is up and +y is left."""

from __future__ import annotations

from rich.text import Text


class Canvas:
    """A square that reaches from -1 to 1 on both axes, with the axes named at its edges."""

    def __init__(self, radius: int, edges: tuple[str, str, str, str]) -> None:
        """`radius` is in rows. `edges` are the names of the front, left, back and right."""
        self._radius = radius
        front, left, back, right = edges
        self._margin = max(len(left), len(right)) + 4
        width = 2 * (2 * radius + self._margin) + 1  # a character is twice as high as wide
        self._cells = [[(" ", "")] * width for _ in range(2 * radius + 3)]
        self._write(0, (width - len(front) + 1) // 2, front, "dim")
        self._write(-1, (width - len(back) + 1) // 2, back, "dim")
        self._write(radius + 1, 0, left, "dim")
        self._write(radius + 1, width - len(right), right, "dim")

    def cell(self, x: float, y: float) -> tuple[int, int]:
        """The row and column of a point."""
        radius, x, y = self._radius, round(x, 9), round(y, 9)  # keeps a circle symmetric
        return 1 + radius - round(x * radius), self._margin + 2 * radius - round(2 * y * radius)

    def put(self, x: float, y: float, label: str, style: str = "") -> None:
        """Write a label with its middle at a point."""
        row, column = self.cell(x, y)
        self._write(row, max(0, column - len(label) // 2), label, style)

    def __rich__(self) -> Text:
        rows = [Text.assemble(*row) for row in self._cells]
        for row in rows:
            row.rstrip()
        return Text("\n", no_wrap=True, overflow="crop").join(rows)

    def _write(self, row: int, column: int, label: str, style: str) -> None:
        self._cells[row][column : column + len(label)] = [(each, style) for each in label]
