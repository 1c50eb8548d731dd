"""Computed sentences, tables and figures as notebook outputs."""

import base64
import html
import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display, publish_display_data

from courseatlas.intervals import Estimate
from courseatlas.publishing.colors import GREY, PALETTE
from courseatlas.publishing.text import escape, fill

__all__ = ["GREY", "PALETTE", "current_figure", "mark", "markdown", "say", "table", "use_style"]
CJK_VARIANTS = {"japanese": "JP", "korean": "KR"}


def use_style(language: str, fonts: Path) -> None:
    """The fonts come from packages, since many machines have none for Chinese, Hindi or Thai."""
    import matplotlib.pyplot as plt
    from matplotlib.font_manager import fontManager
    from noto_cjk_sans_otc import FONT_PATH

    plt.close(plt.figure())  # the notebook's back end sets its own defaults when first used
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it notes that they have no bold
    fontManager.addfont(str(FONT_PATH))
    fontManager.addfont(fonts / "FiraGO.ttf")
    plt.rc("font", family=["DejaVu Sans", f"Noto Sans CJK {CJK_VARIANTS.get(language, 'SC')}", "FiraGO"])
    plt.rc("axes", prop_cycle=plt.cycler(color=PALETTE))


def mark(**marks: Any) -> None:
    """An output that shows nothing."""
    publish_display_data({}, {"courseatlas": marks})


def markdown(text: str, **marks: Any) -> None:
    display({"text/markdown": text}, metadata={"courseatlas": marks} if marks else {}, raw=True)


def say(template: str, **values: Any) -> None:
    """Show a sentence. The template is Markdown; the values stay text."""
    markdown(fill(template, **values))


def table(frame: pd.DataFrame | pd.Series, caption: str = "", digits: int = 2) -> None:
    frame = pd.DataFrame(frame).copy()
    for position in np.flatnonzero(frame.dtypes == "object"):
        cells = frame.iloc[:, position].map(
            lambda cell: f"{cell:.{digits}f}" if isinstance(cell, Estimate) else cell
        )
        frame.isetitem(position, cells)
    indexed = not isinstance(frame.index, pd.RangeIndex)
    if indexed and frame.index.nlevels == frame.columns.nlevels == 1:
        # The index's name goes on the header row instead of taking a row of its own.
        frame = frame.rename_axis(index=None, columns=frame.index.name or frame.columns.name)
    with pd.option_context("display.max_colwidth", None):
        markup = frame.to_html(index=indexed, border=0, na_rep="", float_format=f"{{:z,.{digits}f}}".format)
    start, rest = markup.split("\n", 1)
    # The two classes keep MathJax from reading dollar signs in titles.
    body = f"{start}<caption>{html.escape(caption)}</caption>\n{rest}" if caption else markup
    display({"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'}, raw=True)


def current_figure(name: str, caption: str, alt: str) -> bytes:
    """Show the current figure with its caption, close it, and return it as PNG."""
    import matplotlib.pyplot as plt
    from PIL import Image

    drawn, png = io.BytesIO(), io.BytesIO()
    plt.savefig(drawn, format="png", bbox_inches="tight", pil_kwargs={"compress_level": 0})
    plt.close("all")
    # 256 colors are plenty for a chart and keep stored notebooks light.
    Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(png, "png")
    marks = {"courseatlas": {"figure": name, "caption": caption, "alt": alt}}
    display({"image/png": base64.b64encode(png.getvalue()).decode()}, metadata=marks, raw=True)
    markdown(f"*{escape(caption)}*", caption=True)
    return png.getvalue()
