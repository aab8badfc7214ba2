"""MLHL and CMLHL on the array: one output a lane, and each tile with its own restarts."""

from bisect import bisect_left

import numpy as np

from neuroplane.errors import CapacityError
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Finish, Opcode
from neuroplane_hdl.wire import ALL_TILES, Space
from neuroplane_reference.formats import Indices
from neuroplane_reference.jobs import HebbianJob

from .assembler import Assembler, Matrix, Span, scalar
from .program import MOST_FULL_TERMS, NO_LIMIT, Program, addresses, everywhere, interleaved, link


def _lateral(job: HebbianJob, geometry: Geometry) -> Matrix:
    """It never changes, so all of a tile's restarts share one copy, in the first rows."""
    return Matrix(0, job.outputs, job.outputs + 1, geometry.lanes)


def _place(
    job: HebbianJob, columns: int, restarts: int, geometry: Geometry
) -> tuple[Assembler, Indices] | None:
    def one_restart(code: Assembler) -> Indices:
        if not code.rows_used:
            code.matrix(job.outputs, job.outputs + 1)
        weights, sample = code.matrix(job.outputs, columns), Span(0, columns, local=False)
        outputs, spare, pushes = code.span(job.outputs), code.span(job.outputs), code.span(columns)
        code.accumulate(Opcode.DOT, weights, sample, scalar(write=outputs))
        for _ in range(job.lateral_steps):
            code.accumulate(
                Opcode.DOT,
                _lateral(job, geometry),
                outputs,
                scalar(write=spare, finish=Finish.RECTIFY),
            )
            outputs, spare = spare, outputs
        residual = scalar(write=pushes, sample=sample, subtract=1, finish=Finish.TABLE)
        code.transposed(weights, columns, outputs, residual)
        code.change(Opcode.UPDATE, weights, pushes, outputs)
        return addresses(weights).ravel()

    if max(columns, job.outputs + 1) > MOST_FULL_TERMS:
        return None
    return interleaved(geometry, restarts, columns, one_restart)


def compile_hebbian(job: HebbianJob, restarts: int, geometry: Geometry) -> Program:
    columns = job.rows.shape[1]
    placed = _place(job, columns, restarts, geometry)
    if placed is None:
        most = bisect_left(range(1, columns), True, key=lambda n: not _place(job, n, 1, geometry))
        raise CapacityError(
            f"a projection of {columns} columns to {job.outputs} does not fit this device, which "
            f"holds at most {most} columns. {NO_LIMIT}"
        )
    code, weight_addresses = placed
    firsts = addresses(_lateral(job, geometry), ALL_TILES)[:, 0].tolist()
    constants = dict(zip(firsts, np.asarray(job.lateral), strict=True))
    return link(
        code, constants | {everywhere(Space.VALUE_TABLE): job.power_table}, weight_addresses
    )
