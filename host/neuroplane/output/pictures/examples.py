"""The disk drive's step responses."""

import numpy as np
from matplotlib.figure import Figure

from neuroplane.data.examples.disk_head import SETTLING_BAND, performance, step_responses

from .style import COLOURS, MUTED, panels


def step_response_figure(ka: float, k1: float) -> Figure:
    overshoot, settling, peak = performance(ka, k1)
    times = np.linspace(0, max(0.5, 1.5 * settling), 600)
    figure, axes = panels(2, 2, (3.8, 2.6), (0.9, 0.55), right=-0.6)
    for ax, response in zip(axes, step_responses(ka, k1, times), strict=True):
        ax.plot(times, response, color=COLOURS[0])
        ax.set(xlabel="seconds", ylabel="position")
    axes[0].axhspan(1 - SETTLING_BAND, 1 + SETTLING_BAND, color=MUTED, alpha=0.25, linewidth=0)
    axes[0].set_title(
        f"Ka {ka:g}, K1 {k1:g}: a step in the command\novershoot {overshoot:.2g}, settled "
        f"in {settling:.3f} s"
    )
    axes[1].set_title(f"A step in the disturbance\npeak {peak:.4f}")
    return figure
