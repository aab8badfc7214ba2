"""MLHL and CMLHL on the array: one output a lane, and each tile with its own restarts."""

from bisect import bisect_left

from neuroplane.errors import CapacityError
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Finish, Product
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices
from neuroplane_reference.jobs import HebbianJob

from .assembler import Assembler
from .operands import Span, Update, scalar
from .program import (
    MOST_FULL_TERMS,
    NO_LIMIT,
    Placement,
    Program,
    everywhere,
    interleaved,
    link,
    schedule_load,
)


def _place(job: HebbianJob, columns: int, restarts: int, geometry: Geometry) -> Placement | None:
    def one_restart(code: Assembler) -> Indices:
        lateral = code.constant_matrix(job.lateral)
        weights, sample = code.matrix(job.outputs, columns), Span(0, columns, local=False)
        spans, pushes = [code.span(job.outputs) for _ in range(2)], code.span(columns)
        outputs = spans[job.lateral_steps % 2]
        # The update is for the sample before, whose outputs and pushes are still in the memory.
        code.accumulate(
            Product.DOT, weights, sample, scalar(write=spans[0]), Update(outputs, pushes)
        )
        for step in range(job.lateral_steps):
            rectified = scalar(write=spans[1 - step % 2], finish=Finish.RECTIFY)
            code.accumulate(Product.DOT, lateral, spans[step % 2], rectified)
        residual = scalar(write=pushes, sample=sample, subtract=1, finish=Finish.TABLE)
        code.transposed(weights, columns, outputs, residual)
        return weights.addresses().ravel()

    if max(columns, job.outputs + 1) > MOST_FULL_TERMS:
        return None
    return interleaved(geometry, restarts, columns, one_restart)


def compile_hebbian(job: HebbianJob, restarts: int, geometry: Geometry) -> Program:
    columns = job.rows.shape[1]
    placement = _place(job, columns, restarts, geometry)
    if placement is None:
        most = bisect_left(range(1, columns), True, key=lambda n: not _place(job, n, 1, geometry))
        raise CapacityError(
            f"a projection of {columns} columns to {job.outputs} does not fit this device, which "
            f"holds at most {most} columns. {NO_LIMIT}"
        )
    tables = schedule_load(job.schedule.log_rates, job.schedule.rates)
    return link(placement, tables | {everywhere(Space.VALUE_TABLE): job.power_table}, lateness=1)
