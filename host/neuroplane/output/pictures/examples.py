"""The disk drive's step responses."""

import numpy as np
from matplotlib.figure import Figure

from neuroplane.data.examples.disk_head import SETTLING_BAND, performance, step_responses

from .labels import titled
from .sheet import Sheet
from .style import COLOURS, MUTED


def step_response_figure(ka: float, k1: float) -> Figure:
    overshoot, settling, peak = performance(ka, k1)
    times = np.linspace(0, max(0.5, 1.5 * settling), 600)
    sheet = Sheet(f"The disk head's step responses at Ka {ka:g}, K1 {k1:g}", [(3.4, 2.4)] * 2, 2)
    titles = (
        f"A step in the command\novershoot {overshoot:.2g}, settled in {settling:.3f} s",
        f"A step in the disturbance\npeak {peak:.4f}",
    )
    for ax, response, title in zip(sheet.axes, step_responses(ka, k1, times), titles, strict=True):
        (line,) = ax.plot(times, response, color=COLOURS[0])
        titled(ax, title, "time (s)", "position")
    band = sheet.axes[0].axhspan(1 - SETTLING_BAND, 1 + SETTLING_BAND, color=MUTED, alpha=0.3, lw=0)
    sheet.key.entries = [("the head", line), (f"settled: within {SETTLING_BAND:.0%}", band)]
    return sheet.finished()
