"""How still a map holds when 3% of the rows are dropped: python tests/benchmarks/bench_map.py INSTITUTION"""

import sys

import numpy as np
import pandas as pd
from harness import lift, load
from openTSNE import TSNE
from sklearn.decomposition import PCA

from courseatlas.courses.layout import lay_out
from courseatlas.courses.views import BELONGS_WITH, blend, learn_views

closest, fidelity = lift(5, "closest"), lift(5, "fidelity")


def usual_tsne(space):
    flat = PCA(2, random_state=0).fit_transform(space.unit)
    tsne = TSNE(initialization=flat / flat.std() * 1e-4, neighbors="exact", negative_gradient_method="bh")
    return pd.DataFrame(np.array(tsne.fit(space.unit)), space.courses)


if __name__ == "__main__":
    rows = load(sys.argv[1])[0]
    samples = [rows, *(rows.sample(frac=0.97, random_state=seed).sort_index() for seed in range(1, 4))]
    spaces = [blend(learn_views(each), BELONGS_WITH) for each in samples]
    for method in (lay_out, usual_tsne):
        whole, *others = map(method, spaces)
        agreement = [whole.corrwith(other).mean() for other in others]
        kept = fidelity(spaces[0].neighbors()[0], closest(whole.to_numpy())).mean()
        print(f"{method.__name__:11} correlation {np.mean(agreement):.3f}, at worst {min(agreement):.3f}")
        print(f"{'':11} fidelity {kept:.3f}")
