"""The one style of every figure."""

import warnings

# Okabe and Ito's colors, then three of Paul Tol's: all tell apart under color blindness.
PALETTE = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"),
    *("#D55E00", "#332288", "#999933", "#882255"),
]
GREY = "#B0B0B0"
CJK_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS"]


def use_style() -> None:
    import matplotlib as mpl
    import matplotlib.pyplot as plt
    from matplotlib.font_manager import get_font_names

    plt.close(plt.figure())  # the notebook's back end sets its own defaults when first used
    installed = set(get_font_names())
    mpl.rcParams.update(
        {
            "font.family": ["DejaVu Sans", *[font for font in CJK_FONTS if font in installed][:1]],
            "font.size": 9.5,
            "text.parse_math": False,  # a dollar sign in a title is a dollar sign
            "figure.figsize": (7, 3.8),
            "figure.constrained_layout.use": True,
            "savefig.dpi": 130,
            "axes.prop_cycle": plt.cycler(color=PALETTE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": "#555555",
            "axes.titlesize": 10.5,
            "legend.frameon": False,
        }
    )
    warnings.filterwarnings("ignore", message="Glyph .* missing from")
