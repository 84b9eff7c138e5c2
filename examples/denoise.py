"""Take the noise off unseen views by kernel PCA's pre-image."""

import numpy as np

from viewsphere import demo
from viewsphere.estimators import KernelPCA


def rows(split):
    pictures, _ = demo.toy_views("duck", split)
    return pictures[:, ::2, ::2, :3].reshape(len(pictures), -1) / 255


clean = rows("test")
noisy = clean + np.random.default_rng(0).normal(0, 0.2, clean.shape)
restored = KernelPCA(0.99).fit(rows("train")).denoise(noisy)
before, after = np.square(noisy - clean).mean(), np.square(restored - clean).mean()
print(f"The mean squared error falls from {before:.4f} to {after:.4f}.")
