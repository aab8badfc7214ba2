"""A board on a serial port: the simulator, behind a pseudo-terminal."""

import os

import pytest
from playwright.sync_api import expect

from neuroplane.devices import start_simulator

# A pseudo-terminal has no USB ids, so the server's list of ports reads them from a file.
USB_PORTS = """
from pathlib import Path
from types import SimpleNamespace
from serial.tools import list_ports

list_ports.comports = lambda: [
    SimpleNamespace(device=name, vid=0x0403, pid=0x6015, location=None)
    for name in Path(__file__).with_name("plugged").read_text().split()
]
"""


@pytest.fixture
def plugged(tmp_path_factory, monkeypatch):
    """The file of ports that are plugged in. It must come before the server starts."""
    folder = tmp_path_factory.mktemp("usb")
    (folder / "sitecustomize.py").write_text(USB_PORTS)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    (folder / "plugged").touch()
    return folder / "plugged"


def test_start_stop_and_unplug(verilator, plugged, bench, tmp_path):
    page = bench.page
    status, error = page.locator(".status"), page.locator(".error")

    def train_for_long():
        bench.tab("Train")
        bench.fill("epochs", 1_000_000)
        bench.press("Start")
        expect(status).to_contain_text("samples a second")

    bench.example("iris")
    bench.train(epochs=4, restarts=2)
    on_cpu = page.locator(".digest").text_content()

    bench.tab("Train")
    bench.choose("Device", "another port")
    page.get_by_label("Port", exact=True).fill(str(tmp_path / "ttyUSB9"))
    bench.press("Start")
    expect(error).to_contain_text("there is no such port")

    board_end, host_end = os.openpty()
    page.get_by_label("Port", exact=True).fill(silent := os.ttyname(host_end))
    bench.press("Start")
    expect(error).to_contain_text(f"{silent} does not answer")
    # Pressed by the page itself, since the wait lasts only three seconds.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (!document.querySelector(".status").textContent.startsWith("Waiting for")) return;
        observer.disconnect();
        [...document.querySelectorAll("button")].find((b) => b.innerText === "Stop").click();
    }).observe(document.body, { subtree: true, childList: true, characterData: true })""")
    bench.press("Start")
    expect(status).to_have_text("Stopped.")
    expect(error).to_be_hidden()
    os.close(board_end)
    os.close(host_end)

    with start_simulator() as board:
        plugged.write_text(board.port)
        bench.choose("Device", f"{board.port} (probably a ULX3S)")
        train_for_long()
        bench.press("Stop")
        expect(status).to_have_text("Stopped.")
        bench.train(epochs=4)
        expect(page.locator(".run")).to_contain_text(f"on {board.port}")
        expect(page.locator(".digest")).to_have_text(on_cpu)
        train_for_long()
    plugged.write_text("")
    expect(error).to_contain_text(f"the connection to {board.port} broke; is its cable in?")
    expect(status).to_have_text("Failed.")
    expect(page.locator(".q-select", has_text="Device")).to_contain_text("unplugged")
    bench.shot("unplugged")

    bench.tab("Results")
    expect(page.locator(".run")).to_contain_text("Run 6")
    bench.choose("Show run", "Run 1")
    expect(page.locator(".run")).to_contain_text("on cpu")
    assert bench.download("Save the model", tmp_path / "model.npz").stat().st_size
