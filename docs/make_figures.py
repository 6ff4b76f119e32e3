"""Redraw the figures in docs/figures/ by running the code of the pages that show them.

    python docs/make_figures.py                      # every page
    python docs/make_figures.py docs/plots.md        # some pages

A page's `>>>` examples run in order. Wherever the page has an image line such as

    ![What it shows](figures/some-name.png)

the figure that the examples above it drew last is saved under that name. So a page needs no
`savefig`: draw the plot in a code block, and put the image line after it.
"""

import contextlib
import doctest
import io
import re
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent
IMAGE = re.compile(r"^!\[.*\]\((figures/[\w-]+\.png)\)$", re.MULTILINE)


def redraw(page: Path, folder: Path = DOCS) -> list[Path]:
    """Run one page, and save its figures under `folder`."""
    import matplotlib.pyplot as plt

    pieces = IMAGE.split(page.read_text(encoding="utf-8"))
    names: dict[str, object] = {"__name__": "__main__"}
    saved = []
    for text, image in zip(pieces[::2], pieces[1::2], strict=False):
        run(text, names, page)
        if not plt.get_fignums():
            raise SystemExit(f"{page.name} draws nothing before it shows {image}.")
        save(plt.gcf(), folder / image)
        saved.append(folder / image)
        plt.close("all")
    return saved


def run(text: str, names: dict[str, object], page: Path) -> None:
    for example in doctest.DocTestParser().get_examples(text):
        if example.exc_msg is None and not example.options.get(doctest.SKIP):
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(example.source, page.name, "exec"), names)


def save(figure, path: Path) -> None:
    """Save with a palette of 256 colours, which makes the file a third of the size."""
    from PIL import Image

    full = io.BytesIO()
    figure.savefig(full, format="png", dpi=100)
    path.parent.mkdir(exist_ok=True)
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        path, optimize=True
    )


if __name__ == "__main__":
    import matplotlib

    matplotlib.use("Agg")
    for page in [Path(name) for name in sys.argv[1:]] or sorted(DOCS.glob("*.md")):
        for path in redraw(page):
            print(path.relative_to(DOCS))
