"""A colour photograph to foliage and background: python foliage.py [photo.jpg]"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from softroot import SpatialFuzzyCMeans


def made_up_photo():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[0:180, 0:240]
    leaves = np.zeros(x.shape, bool)
    for plant in rng.uniform((20, 20), (220, 160), (7, 2)) @ [1, 1j]:
        offsets = x + 1j * y - plant
        leaves |= abs(offsets) < 32 * abs(np.sin(2.5 * np.angle(offsets) + plant.real))
    light = 0.7 + 0.3 * np.sin((x + y) / 35)
    colors = np.where(leaves[..., None], (85, 140, 55), (140, 115, 85)) * light[..., None]
    return Image.fromarray(rng.normal(colors, 9).clip(0, 255).astype(np.uint8))


photo = np.asarray((Image.open(sys.argv[1]) if sys.argv[1:] else made_up_photo()).convert("RGB"))

# Raw colours would cluster into sun and shade. The share of green does not follow the light.
greenness = (photo[..., 1] + 10.0) / (photo.sum(axis=-1) + 30)
model = SpatialFuzzyCMeans(n_clusters=2, random_state=0).fit(greenness)
foliage = model.labels_ == 1  # Clusters are sorted, so the greener one is last.

figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), layout="constrained")
axes[0].imshow(photo)
axes[1].imshow(model.memberships_[..., 1], "Greens")
axes[2].imshow(np.where(foliage[..., None], photo, 255))
titles = ["Photograph", "Membership", f"Foliage: {foliage.mean():.0%}"]
for ax, title in zip(axes, titles, strict=True):
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig("foliage.png", dpi=80)
