"""The paper's decision tree, and its leaves as rules."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier


def paper_tree(features: pd.DataFrame, at_risk: pd.Series, seed: int = 0) -> DecisionTreeClassifier:
    """CART in place of J48. A split is pruned unless it saves more bits than it takes to name its feature."""
    price = np.log2(features.shape[1]) / len(features)
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=50, ccp_alpha=price, random_state=seed
    )
    return tree.fit(features, at_risk)


def conditions(feature: str, threshold: float) -> tuple[str, str]:
    resource, _, name = feature.rpartition(": ")
    if name.startswith("used"):
        return f"{resource}: not {name}", feature
    return f"{feature} ≤ {threshold:.3g}", f"{feature} > {threshold:.3g}"


def rules(model: DecisionTreeClassifier) -> pd.DataFrame:
    """A row for each leaf: its conditions, its verdict, and the training learners and errors in it."""
    tree, leaves = model.tree_, []

    def walk(node: int, path: list[str]) -> None:
        if tree.children_left[node] < 0:
            shares, size = tree.value[node, 0], tree.n_node_samples[node]
            verdict = "at risk" if model.classes_[shares.argmax()] else "not at risk"
            leaves.append((" and ".join(path) or "always", verdict, size, round(size * (1 - shares.max()))))
            return
        low, high = conditions(model.feature_names_in_[tree.feature[node]], tree.threshold[node])
        walk(tree.children_left[node], [*path, low])
        walk(tree.children_right[node], [*path, high])

    walk(0, [])
    return pd.DataFrame(leaves, columns=["if", "then", "learners", "errors"])
