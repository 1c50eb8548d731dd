"""Okabe and Ito's colors, then three of Paul Tol's: all tell apart under color blindness."""

PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255"]
GREY = "#B0B0B0"
