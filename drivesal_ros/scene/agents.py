"""One frame's road agents, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from drivesal_ros.scene import vocabulary as words
from drivesal_ros.scene.arrays import Bools, Floats, Ints

MAX_AGENTS = 1000  # in one frame
# The columns that say how an agent looks, with their words.
APPEARANCE: dict[str, type[words.Word]] = {
    "colour": words.Colour,
    "lower_colour": words.Colour,
    "light": words.Light,
    "facing": words.Answer,
    "subtype": words.Subtype,
    "age": words.Age,
    "looking": words.Answer,
}


def _column(blank: float, *shape: int) -> Any:
    return field(metadata={"blank": blank, "shape": shape})


@dataclass(frozen=True)
class Agents:
    """N agents in `base_link` at the image's stamp. An unknown number is NaN, an unknown word 0."""

    track: Ints = _column(0)
    kind: Ints = _column(0)  # AgentClass
    confidence: Floats = _column(1.0)
    position_m: Floats = _column(np.nan, 3)  # box centre
    size_m: Floats = _column(np.nan, 3)  # length, width, height
    yaw_rad: Floats = _column(np.nan)
    range_estimated: Bools = _column(False)  # placed from the image, not from points
    velocity_mps: Floats = _column(np.nan, 2)  # over the ground, so unknown without ego speed
    relative_velocity_mps: Floats = _column(np.nan, 2)  # less the ego car's; known without it
    velocity_std_mps: Floats = _column(np.nan)
    box_px: Floats = _column(np.nan, 4)  # left, top, right, bottom in the source image
    colour: Ints = _column(0)  # Colour of a vehicle, or of a person's top
    lower_colour: Ints = _column(0)  # Colour of a person's trousers or skirt
    light: Ints = _column(0)  # Light
    facing: Ints = _column(0)  # Answer: a light or sign faces the ego car
    subtype: Ints = _column(0)  # Subtype
    age: Ints = _column(0)  # Age
    looking: Ints = _column(0)  # Answer: a person looks at the ego car

    @classmethod
    def of(cls, count: int, **columns: ArrayLike) -> "Agents":
        """`count` agents with the given columns (broadcast), and the rest unknown."""
        filled: dict[str, Any] = dict(columns)  # a name that is no column fails below
        for column in fields(cls):
            blank = column.metadata["blank"]
            values = np.full((count, *column.metadata["shape"]), blank)
            given = columns.get(column.name, blank)
            if count:
                values[...] = given
            filled[column.name] = values
        return cls(**filled)

    @classmethod
    def join(cls, parts: Sequence["Agents"]) -> "Agents":
        """The rows of one or more tables, in order."""
        return cls(
            **{name: np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])}
        )

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Agents":
        return Agents(**{name: values[rows] for name, values in vars(self).items()})

    def is_a(self, *kinds: int) -> Bools:
        """Which agents are of one of these classes."""
        return (self.kind[:, None] == np.array(kinds)).any(axis=1)

    def sizes_or_typical_m(self) -> Floats:
        """Sizes, with the class's usual size where one is unknown."""
        return np.where(np.isnan(self.size_m), TYPICAL_SIZE_M[self.kind], self.size_m)


# Length, width and height, indexed by AgentClass.
TYPICAL_SIZE_M = np.array(
    [
        [1.0, 1.0, 1.0],
        [4.3, 1.8, 1.55],
        [7.5, 2.4, 3.0],
        [11.5, 2.6, 3.2],
        [2.1, 0.8, 1.6],
        [1.75, 0.65, 1.7],
        [0.7, 0.65, 1.72],
        [0.35, 0.35, 1.0],
        [0.1, 0.75, 0.75],
    ]
)
