"""Adam: gradient descent with momentum, in steps scaled by the size of recent slopes."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Adam:
    """The memory of one array's slopes. The decays say how much of it each step keeps.

    Weights along the axis `shared` share one step size, so that turning the space changes nothing.
    """

    mean_decay: float
    power_decay: float
    shared: int | None = None
    epsilon: float = 1e-6
    steps: int = 0
    mean: np.ndarray | float = 0.0
    power: np.ndarray | float = 0.0

    def step(self, slope: np.ndarray, rate: float) -> np.ndarray:
        """What to subtract from the weights."""
        self.steps += 1
        square = np.square(slope)
        if self.shared is not None:
            square = square.sum(axis=self.shared, keepdims=True)
        self.mean += (1 - self.mean_decay) * (slope - self.mean)
        self.power += (1 - self.power_decay) * (square - self.power)
        size = np.sqrt(self.power / (1 - self.power_decay**self.steps)) + self.epsilon
        return self.mean * (rate / (1 - self.mean_decay**self.steps) / size)
