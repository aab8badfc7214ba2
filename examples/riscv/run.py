"""Runs main.c on a PicoRV32 beside a Wishbone core, checks every word, and prints the cycles.

    python examples/riscv/run.py FOLDER [--ensemble]

It needs Verilator, riscv64-unknown-elf-gcc and the `test` extra. FOLDER gets all that is built.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import pythondata_cpu_picorv32

from neuroplane import Deployment, NetworkClassifier, SelfOrganizingMap, read_table
from neuroplane_hdl.deployed.frames import Fault
from neuroplane_reference.sampling import dither_key

HERE = Path(__file__).resolve().parent
ROWS = 30


def write_data(path: Path, models: dict[str, Deployment], rows: dict[str, np.ndarray]) -> None:
    """The rows, and for the plain C each model's weights and tables."""
    network, som = (deployment.golden() for deployment in models.values())
    near, radius = som.neighbourhood, som.inverse_squared_radius
    constants = {
        **{
            "ROWS": ROWS,
            "MEMBERS": len(network.weights),
            "EXTRA_BITS": network.extra_fraction_bits,
        },
        **dict(zip(("HIDDEN", "CLASSES"), network.network.sizes[1:], strict=True)),
        **{"GRID_ROWS": near.grid.rows, "GRID_COLUMNS": near.grid.columns, "LIMIT": som.limit},
        **{"RADIUS_CODE": radius, "REACH": near.rows_reached(np.array([radius]))},
    }
    arrays = {f"{name}_rows": words for name, words in rows.items()}
    arrays |= {"members": network.weights, "tanh_table": network.network.activation.values}
    arrays |= {"units": som.weights, "kernel": near.kernel}
    lines = [f"#define {name} {value}" for name, value in constants.items()]
    lines += [f"static uint32_t {name}_key = {dither_key(0, 0)}u;" for name in models]
    for name, words in arrays.items():
        lines.append(f"static int16_t {name}[] = {{{', '.join(map(str, words.ravel()))}}};")
    path.write_text("\n".join(lines) + "\n")


def simulate(folder: Path) -> dict[str, list[int]]:
    """The numbers that the program prints under each heading."""
    compiling = (
        "-march=rv32im_zicsr -mabi=ilp32 -std=c99 -O3 -ffreestanding -nostdlib -Wall -Werror -I."
    )
    linking = "-Wl,--section-start=.start=0,-Ttext=0x100,--no-relax -o program.elf"
    cpu = pythondata_cpu_picorv32.data_file("picorv32.v")
    for command in (
        ["riscv64-unknown-elf-gcc", *compiling.split(), *linking.split(), HERE / "main.c"],
        ["riscv64-unknown-elf-objcopy", "-O", "verilog", "program.elf", "program.hex"],
        [
            *("verilator", "--binary", "--top-module", "soc", "--timescale", "1ns/1ps"),
            *("-Wno-lint", "-Wno-style", "--x-initial", "0", "--output-split", "0"),
            *("-MAKEFLAGS", "OPT_FAST=-O1", HERE / "soc.sv", cpu, "classifier/neuroplane_core.sv"),
        ],
    ):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    printed = subprocess.check_output(["obj_dir/Vsoc"], cwd=folder, text=True, timeout=600)
    if "\nend\n" not in printed or "\nfault" in printed:
        raise SystemExit(f"the program failed:\n{printed}")
    lines = (line.split() for line in printed.split("\nend\n")[0].strip().splitlines())
    return {heading: list(map(int, numbers)) for heading, *numbers in lines}


def main(folder: Path, ensemble: bool = False) -> dict[str, int]:
    iris = read_table("example:iris")
    classifier = NetworkClassifier().fit(iris.features, iris.labels)
    models = {"classifier": Deployment.of(classifier, "wishbone", one_member=not ensemble)}
    models["classifier"].write(folder / "classifier", prefix="classifier")
    som = SelfOrganizingMap((8, 8)).fit(iris.features)
    models["map"] = Deployment.of(som, core=folder / "classifier")
    models["map"].write(folder / "map", prefix="map")

    # Sensors that read a little high give the models something to learn.
    chosen = np.random.default_rng(0).permutation(len(iris.features))[:ROWS]
    values, labels = iris.features.iloc[chosen] + 0.2, np.asarray(iris.labels)[chosen]
    rows = {name: deployment.rows(values, labels) for name, deployment in models.items()}
    write_data(folder / "data.h", models, rows)
    printed, cycles = simulate(folder), {}

    first = models["map"].golden().predict(rows["map"][0])
    mistakes = [Fault.NO_MODEL.value, 0, Fault.WRONG_LENGTH.value, *first]
    np.testing.assert_array_equal(printed["mistakes"], mistakes)
    for name, deployment in models.items():
        golden = deployment.golden()
        for what, step in (("predict", golden.predict), ("learn", golden.learn)):
            expected = [word for row in rows[name] for word in step(row)]
            for where in ("core", "cpu"):
                *answers, taken = printed[heading := f"{name}/{where}/{what}"]
                np.testing.assert_array_equal(answers, expected, heading)
                cycles[heading] = round(taken / ROWS)
        learnt = np.array(printed[f"{name}/core/weights"])[deployment.image.places]
        np.testing.assert_array_equal(learnt, golden.weights)
        np.testing.assert_array_equal(printed[f"{name}/cpu/weights"], golden.weights.ravel())
        restored = [word for row in rows[name] for word in golden.predict(row)]
        np.testing.assert_array_equal(printed[f"{name}/core/restored"][:-1], restored)

        print(f"{deployment.deployed.title}, on {deployment.geometry.total_lanes} lanes:")
        for what in ("predict", "learn"):
            core, cpu = (cycles[f"{name}/{where}/{what}"] for where in ("core", "cpu"))
            print(f"  {what}: {core:,} cycles a row, and {cpu:,} in plain C ({cpu / core:.0f}x)")
    print("Every answer and weight equals the golden model's.")
    return cycles


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ensemble", action="store_true", help="all members, and not just one")
    main(**vars(parser.parse_args()))
