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


scan = nib.squeeze_image(nib.load(sys.argv[1] if sys.argv[1:] else made_up_scan()))
t1 = scan.get_fdata()
if t1.ndim != 3:
    sys.exit(f"The scan must be one volume, got shape {t1.shape}.")
brain, spacing = t1 > 0, scan.header.get_zooms()

model = SpatialFuzzyCMeans(n_clusters=3, channel_axis=None, bias_degree=3, random_state=0)
model.fit(t1, mask=brain, spacing=spacing)
fractions = np.nan_to_num(model.unmix(t1, mask=brain)).astype(np.float32)

# Clusters are sorted by brightness. The scan's header keeps its qform, sform and units.
for j, name in enumerate(["csf", "grey", "white"]):
    tissue = nib.Nifti1Image(fractions[..., j], scan.affine, scan.header, dtype=np.float32)
    tissue.header["cal_min"], tissue.header["cal_max"] = 0, 1
    nib.save(tissue, f"{name}.nii.gz")
    print(f"{name}: {fractions[..., j].sum() / brain.sum():.1%} of the brain")

panels = {
    "Scan": (t1, "gray"),
    "Bias field": (model.bias_field_, "coolwarm"),
    "Tissues": (model.labels_, "cividis"),
    "Grey matter fraction": (fractions[..., 1], "magma"),
}
figure, axes = plt.subplots(1, 4, figsize=(9, 2.9), layout="constrained")
for ax, (title, (volume, colors)) in zip(axes, panels.items(), strict=True):
    middle = np.ma.array(volume, mask=~brain)[..., t1.shape[2] // 2]
    ax.imshow(middle.T, colors, origin="lower", aspect=spacing[1] / spacing[0])
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig("brain_tissues.png", dpi=80)
