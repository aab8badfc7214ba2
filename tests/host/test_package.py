"""The wheel, installed away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig


def test_the_installed_wheel_draws_a_view_on_cpu_and_sim(verilator, cli, tmp_path, request):
    site = tmp_path / "site packages"

    def run(*words, **options):
        return subprocess.check_output([sys.executable, *words], text=True, **options)

    run("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, request.config.rootpath)
    run(
        "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl")
    )

    # -S skips the editable install's path file, so the checkout cannot stand in for the wheel.
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")]),
        "NEUROPLANE_CACHE": str(tmp_path / "a cache"),
    }
    assert str(site) in run("-S", "-c", "import neuroplane; print(neuroplane.__file__)", env=env)
    command = ["view", "example:iris", "--epochs", "3", "--restarts", "2"]
    expected = cli(*command).result["weights_sha256"]
    for device in ("cpu", "sim"):
        run("-S", "-m", "neuroplane", *command, "--device", device, "--out", device, env=env)
        result = json.loads((tmp_path / device / "result.json").read_text())
        assert result["weights_sha256"] == expected
        assert (tmp_path / device / "report.html").is_file()
    bench = ["testbench", "--design", "core", "--test", "tied_winners", "--out", "bench"]
    assert "ok    tied_winners" in run("-S", "-m", "neuroplane", *bench, env=env)
