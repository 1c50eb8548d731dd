"""Counts of people that are safe to publish."""

import pandas as pd


def masked(count: float, threshold: int) -> str:
    return f"<{threshold}" if 0 < count < threshold else f"{count:,.0f}"


def among_enough(rows: pd.DataFrame, group: str, person: str, threshold: int) -> pd.DataFrame:
    """Without the rows of any group of fewer people than the threshold."""
    sizes = rows.groupby(group, observed=True)[person].nunique()
    small = sizes.index[sizes < threshold]
    return rows[~rows[group].isin(small)] if len(small) else rows


def roughly(count: float, threshold: int) -> str:
    """Rounded to the privacy threshold, so that a hidden count cannot be had by subtraction."""
    step = max(threshold, 1)
    return f"<{step}" if count < step else f"{step * round(count / step):,}"


def share_text(hits: pd.Series, threshold: int) -> str:
    """A percentage, or only a bound if it would give away a count below the threshold."""
    yes, total = hits.sum(), len(hits)
    if total < max(2 * threshold, 1):
        return "too few"
    if yes < threshold:
        return f"under {threshold / total:.0%}"
    return f"over {1 - threshold / total:.0%}" if total - yes < threshold else f"{yes / total:.0%}"
