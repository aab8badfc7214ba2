"""Every command's pictures can be read, whatever the names in the table."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font, LoadFlags

import neuroplane
from host.legibility import faults, texts_of, tick_labels
from neuroplane.data.classes import Classes
from neuroplane.methods.models.scores import ClassScores
from neuroplane.methods.views.readability import Curve
from neuroplane.methods.views.view import View
from neuroplane.output.folder import Folder
from neuroplane.output.pictures import fonts
from neuroplane.output.pictures.labels import fitted, widest, wrapped
from neuroplane.output.pictures.models import fit_figure
from neuroplane.output.pictures.scatter import class_groups
from neuroplane.output.pictures.style import styled
from neuroplane.output.pictures.views import draw_new_rows

PARTS = "inlet", "outlet", "jacket", "stirrer", "feed"
LONG = "Logged by the night shift on line two: {} temperature, averaged over the batch, in kelvin"
KINDS = "Polymer from the northern reactor, grade {}, sampled before the cleaning in March"
NAMES = {
    "long": ([LONG.format(part) for part in PARTS], [KINDS.format(n) for n in range(1, 13)]),
    "scripts": (
        [
            "北方反应器夜班记录的入口温度整批平均值以开尔文为单位的读数",
            "北方反应器夜班记录的出口温度整批平均值以开尔文为单位的读数",
            "درجة حرارة الغلاف المسجلة في الوردية الليلية على الخط الثاني",
            "อุณหภูมิของเครื่องกวนที่บันทึกโดยกะกลางคืนในสายการผลิตที่สอง",
            "फ़ीड का तापमान",
        ],
        ["ポリマー", "고분자", "פולימר 3"],
    ),
}


def table_of(columns, classes, rows=144):
    """Its first row is odd."""
    random, codes = np.random.default_rng(0), np.arange(rows) % len(classes)
    values = random.normal(size=(len(classes), len(columns)))[codes] * 3
    values += random.normal(size=values.shape)
    values[:, 0] += values[:, 1] + 10_000_000
    values[0, 2] += 90
    return pd.DataFrame(values.round(3), columns=columns).assign(kind=np.array(classes)[codes])


def words_in(figure):
    return " ".join(text.get_text().replace("\n", " ") for text in texts_of(figure))


def rings(ax):
    return [line for line in ax.lines if line.get_markersize() > 6 and line.get_marker() == "o"]


@pytest.fixture
def drawn(cli, monkeypatch):
    """Runs a command, checks all its pictures, and gives them by name."""
    figures, found = {}, []

    def picture(folder, name, figure):
        figure.savefig(folder.path / f"{name}.png", pil_kwargs={"compress_level": 0})
        figures[name] = figure
        found.extend(f"{name}: {fault}" for fault in faults(figure))
        assert max(text.get_fontsize() for text in figure.texts) > 11, f"{name} has no title"
        if figure.axes[0].get_frame_on():
            assert any(ax.get_xlabel() for ax in figure.axes), name
            assert any(ax.get_ylabel() for ax in figure.axes), name

    def run(*words):
        figures.clear()
        run.output = cli(*words)
        assert figures and not found
        return dict(figures)

    monkeypatch.setattr(Folder, "picture", picture)
    return run


@pytest.mark.parametrize("names", NAMES)
def test_every_commands_pictures_can_be_read(drawn, names):
    columns, classes = NAMES[names]
    table = table_of(columns, classes)
    table.to_csv("t.csv", index=False)
    table.head(3).to_csv("new.csv", index=False)
    pd.DataFrame({"file": "t.csv", "class": classes[:2], "label": "kind"}).to_csv("list.csv")
    quick = "t.csv", "--label", "kind", "--epochs", 3

    view = drawn("view", *quick, "--restarts", 2)
    assert {"view", "classes", "criteria", "checkpoints", "errors"} <= set(view)
    assert len(view["view"].legends[0].get_texts()) > len(classes)
    new = drawn("predict", drawn.output.folder, "new.csv")["predict"]
    assert "3 new rows" in words_in(new) and "row 2" in words_in(new)

    for command in ("som", "project"):
        assert rings(drawn(command, *quick)[command].axes[0])
        new = drawn("predict", drawn.output.folder, "new.csv")["predict"]
        assert "3 new rows" in words_in(new) and "odd row" in words_in(new)

    assert drawn("train", *quick)["train"].get_figwidth() < 8
    assert set(drawn("predict", drawn.output.folder, "t.csv")) == {"predict", "fit"}
    assert drawn("factors", "t.csv", "--target", columns[0])["factors"].get_figwidth() < 8
    drawn("survey", "list.csv", "--epochs", 2, "--restarts", 1)

    table.drop(columns="kind").to_csv("numbers.csv", index=False)
    drawn("train", "numbers.csv", "--target", columns[0], "--epochs", 3)
    aim = "--where", f"{columns[0]}>10000000", "--maximise", columns[0]
    for figure in drawn("segments", "numbers.csv", "--model", drawn.output.folder, *aim).values():
        assert "best" in words_in(figure) and figure.get_figwidth() < 8
        assert any(line.get_marker() == "*" for line in figure.axes[0].lines)
    drawn("segments", "t.csv", *aim)


def test_a_picture_says_what_it_leaves_out(drawn):
    table = table_of([f"c{n}" for n in range(64)], ["a", "b"], rows=1700)
    table.to_csv("t.csv", index=False)
    project = drawn("project", "t.csv", "--label", "kind", "--epochs", 1)
    assert "of the 1,700 rows are drawn" in words_in(project["project"])
    assert "30 of the 64 columns" in words_in(project["loadings"])
    segments = drawn("segments", "t.csv", "--target", "c1")["segments"]
    assert "60 of the 65 columns" in words_in(segments)
    drawn("example", "disk-drive", "--rows", 5)


@pytest.mark.parametrize(
    ("classes", "pattern", "rows", "said"),
    [
        (26, "{}", 500, "counts of rows"),
        (26, KINDS, 20, "numbered as the rows"),
        (9, "variety {}", 20, "variety 8"),
        (30, "{}", 3000, "percentages"),
        (100, KINDS, 20, "20 of the 100 classes"),
    ],
)
def test_many_classes_can_be_read(classes, pattern, rows, said):
    names = np.array([pattern.format(n) for n in range(classes)], object)
    codes = np.arange(classes * rows) % classes
    # Class 7 is always taken for 8, and a tenth of each other class for its neighbour.
    guesses = (codes + ((codes == 7) | (np.arange(len(codes)) < len(codes) // 10))) % classes
    scores = ClassScores.of(names[codes], names[guesses], np.arange(len(codes)))
    with styled():
        figure = fit_figure(pd.DataFrame(), pd.DataFrame(), {"kind": scores})
        figure.draw_without_rendering()
        assert not list(faults(figure))
    assert said in words_in(figure)
    listed = [label.get_text() for label in tick_labels(figure.axes[0].yaxis)]
    if classes > 30:
        assert "grade 7" in listed[0] and "grade 8" in figure.axes[0].texts[0].get_text()
    else:
        assert len(listed) == classes


def test_one_wide_name_does_not_shorten_the_others():
    names = ["W" * 40, "inlet temperature", LONG.format("inlet"), LONG.format("feed")]
    labels = fitted(names, 1.5)
    assert labels[1] == names[1] and "inlet" in labels[2] and "feed" in labels[3]
    assert widest(labels, 8.5) <= 1.5


def test_26_classes_have_26_colours():
    assert len({group.colour for group in class_groups(Classes.of(range(26), 26))}) == 26


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("turn", [1, -1])
def test_the_shaded_side_of_a_curve_is_the_classs(inside, turn):
    curve = Curve(0.5 * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])[::turn], inside)
    view = View("classes", 0, 0, (), np.zeros(0), class_name="a", curve=curve)
    ax = draw_new_rows(view, np.zeros((0, 2)), None, Figure().add_subplot())
    (canvas := FigureCanvasAgg(ax.figure)).draw()
    pixels, places = np.asarray(canvas.buffer_rgba())[::-1], np.array([[0, 0], [0.8, 0]])
    shaded = [pixels[y, x, 0] < 255 for x, y in ax.transData.transform(places).astype(int)]
    assert shaded == curve.on_class_side(places).tolist()


def test_an_arabic_name_is_joined_and_leaves_its_sentence_in_order():
    font, name = FT2Font(fonts._default().fname), "قمح"

    def glyphs(text):
        laid_out = sorted(font._layout(text, LoadFlags.NO_HINTING), key=lambda item: item.x)
        return [item.glyph_index for item in laid_out if item.char not in "\u2068\u2069"]

    alone = glyphs(name)
    assert not set(alone) & {font.get_char_index(ord(letter)) for letter in name}
    assert glyphs(wrapped(f"{name}: 3 strays", 9, 9)) == alone + glyphs(": 3 strays")
    assert glyphs(f"{name}: 3 strays") != alone + glyphs(": 3 strays")
    for line in wrapped(f"Class “{' '.join([name] * 9)}” has 3", 1, 9).split("\n"):
        assert line.count("\u2068") == line.count("\u2069") == (name in line)


def test_plain_names_look_for_no_font(monkeypatch):
    monkeypatch.setattr(fonts, "findSystemFonts", pytest.fail)
    table = pd.DataFrame({"größe": [1, 2, 3], "température": [3, 1, 2], "Δt": [0, 1, 1]})
    ax = neuroplane.circle_segments(table, "Δt", ax=Figure().add_subplot())
    assert {text.get_fontfamily()[-1] for text in ax.texts} == {"sans-serif"}


_PLOT = """
import pandas as pd, neuroplane
from matplotlib.figure import Figure
for names in ("面积 周长 紧密度", "ひらがな 한국어 小麦"):
    table = pd.DataFrame([[1, 2, 3], [2, 1, 0]], columns=names.split())
    figure = Figure()
    neuroplane.circle_segments(table, table.columns[0], ax=figure.add_subplot())
    figure.savefig("plot.png")
    figure.savefig("plot.svg")
print("Last" in open("plot.svg").read())
"""


def test_a_missing_font_is_named_once_and_used_as_soon_as_it_is_installed(tmp_path):
    """Matplotlib's cache is made by the first run, which sees no installed font."""
    if not any("cjk" in path.lower() or "wqy" in path for path in findSystemFonts()):
        pytest.skip("no Chinese font is installed")

    def run(**variables):
        variables = os.environ | {"MPLCONFIGDIR": str(tmp_path)} | variables
        command = sys.executable, "-c", _PLOT
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
        assert "Glyph" not in done.stderr and "findfont" not in done.stderr
        return done.stdout.strip(), done.stderr.count("apt install fonts-noto-cjk")

    assert run(MPL_IGNORE_SYSTEM_FONTS="1") == ("True", 1)
    assert run() == ("False", 0)


@pytest.mark.parametrize("names", NAMES)
def test_an_estimators_plot_fits_plain_axes(names):
    table = table_of(*NAMES[names])
    X, y = table.drop(columns="kind"), table["kind"]
    plots = (
        neuroplane.BottleneckView(epochs=2, restarts=1).fit(X, y).plot,
        lambda ax: neuroplane.Projection(epochs=1).fit(X).plot(X, y, ax),
        lambda ax: neuroplane.SelfOrganizingMap(epochs=1).fit(X).plot(X.columns[1], ax),
        neuroplane.FactorMiner(y[0], epochs=2).fit(X, y).plot,
        lambda ax: neuroplane.circle_segments(X, X.columns[0], ax=ax),
    )
    for plot in plots:
        ax = plot(Figure().add_subplot())
        ax.figure.draw_without_rendering()
        assert ax.get_title() and not list(faults(ax.figure))
