"""Where a line of print lies in a photo, and which way it runs."""

from dataclasses import dataclass
from math import atan2, pi

import numpy as np
from PIL import Image

from qacap.evidence.ocr import Corners
from qacap.reading import Side


@dataclass(frozen=True)
class LineBox:
    """The print runs from the first corner to the second."""

    corners: Corners

    @property
    def length(self) -> float:
        return max(1.0, float(np.linalg.norm(self.corners[1] - self.corners[0])))

    @property
    def height(self) -> float:
        return max(1.0, float(np.linalg.norm(self.corners[3] - self.corners[0])))

    @property
    def thickness(self) -> float:
        return min(self.length, self.height)

    @property
    def slenderness(self) -> float:
        return max(self.length, self.height) / self.thickness

    @property
    def quarter_turns(self) -> int:
        """Clockwise from upright."""
        across, down = self.corners[1] - self.corners[0]
        return round(atan2(down, across) / (pi / 2)) % 4

    def turned(self, quarters: int) -> "LineBox":
        return LineBox(np.roll(self.corners, -quarters, axis=0))

    def lengthwise(self) -> "LineBox":
        return self if self.length >= self.height else self.turned(1)

    def widened(self) -> "LineBox":
        """With room for a digit or a decimal point that the box just missed."""
        along = (self.corners[1] - self.corners[0]) * 0.3 * self.height / self.length
        down = (self.corners[3] - self.corners[0]) * 0.05
        return LineBox(
            self.corners + np.stack([-along - down, along - down, along + down, down - along])
        )

    def cut_from(self, photo: Image.Image, stretch: float = 1) -> Image.Image:
        """The line alone, level and upright."""
        size = round(stretch * self.length), round(self.height)
        anticlockwise = self.corners[[0, 3, 2, 1]]
        return photo.transform(
            size, Image.Transform.QUAD, anticlockwise.flatten().tolist(), Image.Resampling.BICUBIC
        )

    def ends(self, long_side: int) -> tuple[float, float, float, float]:
        """The x and y of the middle of its start and of its end, as shares of the long side."""
        (x0, y0), (x1, y1) = (self.corners[[0, 1]] + self.corners[[3, 2]]) / 2 / long_side
        return float(x0), float(y0), float(x1), float(y1)

    def ends_at_frame(self, size: tuple[int, int]) -> tuple[Side | None, Side | None]:
        """The side of the photo that its start touches, if any, and the one that its end does."""
        sides: list[Side] = ["left", "top", "right", "bottom"]
        start, end = self.corners[[0, 3]].mean(axis=0), self.corners[[1, 2]].mean(axis=0)

        def touched(point: Corners, side: int) -> Side | None:
            gap = (point[0], point[1], size[0] - point[0], size[1] - point[1])[side]
            return sides[side] if gap < max(3, 0.1 * self.height) else None

        return touched(start, self.quarter_turns), touched(end, (self.quarter_turns + 2) % 4)

    def cut_sides(self, photo: Image.Image) -> list[Side]:
        """The sides of the photo that cut its letters. The box's margin alone may touch others."""
        start, end = self.ends_at_frame(photo.size)
        if not (start or end):
            return []
        strip = np.asarray(self.cut_from(photo).convert("L"), np.float32)
        letters, edge = strip[len(strip) // 6 : -len(strip) // 6], max(2, len(strip) // 10)
        ends = (start, letters[:, 1 : 1 + edge]), (end, letters[:, -1 - edge : -1])
        return [
            side for side, part in ends if side and part.size and part.std() > letters.std() / 2
        ]
