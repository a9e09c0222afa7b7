"""A skull-stripped T1 scan to tissue maps: python brain_tissues.py [scan.nii.gz]"""

import sys

import matplotlib.pyplot as plt
import nibabel as nib
import numpy as np
from scipy import ndimage

from softroot import SpatialFuzzyCMeans


def made_up_scan(path="scan.nii.gz"):
    rng = np.random.default_rng(0)
    x, y, z = np.mgrid[-1:1:64j, -1:1:72j, -1:1:24j]
    radius = np.sqrt(x**2 + y**2 + z**2)
    folds = ndimage.gaussian_filter(rng.normal(size=x.shape), 2)
    tissue = np.digitize(-radius - 2 * folds, [-0.85, -0.6])
    voxels = rng.normal((80 + 60 * tissue) * (1 + 0.25 * x), 8) * (radius < 0.95)
    nib.save(nib.Nifti1Image(voxels.astype(np.float32), np.diag([2, 2, 5, 1])), path)
    return path


scan = nib.load(sys.argv[1] if sys.argv[1:] else made_up_scan())
t1 = scan.get_fdata()

model = SpatialFuzzyCMeans(n_clusters=3, channel_axis=None, bias_degree=3, random_state=0)
model.fit(t1, mask=t1 > 0, spacing=scan.header.get_zooms())

# Clusters are sorted by brightness.
for j, name in enumerate(["csf", "grey", "white"]):
    tissue_map = np.nan_to_num(model.memberships_[..., j]).astype(np.float32)
    nib.save(nib.Nifti1Image(tissue_map, scan.affine), f"{name}.nii.gz")

panels = {
    "Scan": (t1, "gray"),
    "Bias field": (model.bias_field_, "coolwarm"),
    "Tissues": (model.labels_, "cividis"),
    "Grey matter membership": (model.memberships_[..., 1], "magma"),
}
figure, axes = plt.subplots(1, 4, figsize=(9, 2.9), layout="constrained")
for ax, (title, (volume, colors)) in zip(axes, panels.items(), strict=True):
    ax.imshow(np.ma.array(volume, mask=t1 <= 0)[..., t1.shape[2] // 2].T, colors, origin="lower")
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig("brain_tissues.png", dpi=80)
