"""From a capture to a table of scores, with the Python API.

Run it as a script, in an empty folder. VS Code, Spyder and Jupytext open it as a notebook.
"""

# %% Simulate a capture. With a rig, use your own capture, recording and rig file instead.
import numpy as np
from matplotlib import pyplot

from hsi_lidar_albedo import api

api.simulate("room", "scene", size=256, sweeps=8)

# %% Measure it. In a notebook, a result at the end of a cell shows its pictures.
result = api.measure("scene/capture", "scene/lidar", "scene/rig.yaml", out="results/room")
print(f"{result.trusted.mean():.0%} of the pixels are trusted")
result  # noqa: B018

# %% The folder holds all that is needed later, spectra too.
result = api.read_result("results/room")
figure, (picture, plot) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
picture.imshow(np.clip(result.albedo, 0, 1) ** (1 / 2.2))
for y, x in np.argwhere(result.trusted)[1000::15000]:
    wavelength_nm, reflectance, error = result.spectrum(x, y)
    picture.plot(x, y, "o", markeredgecolor="white")
    plot.plot(wavelength_nm, reflectance)
    plot.fill_between(wavelength_nm, reflectance - error, reflectance + error, alpha=0.2)
plot.set(xlabel="wavelength (nm)", ylabel="reflectance, with its 95 % interval", ylim=(0, 1))
figure.savefig("spectra.png")


# %% Score a method. This one takes the brightness for shading, and keeps the colour.
def my_method(image):
    return image / image.mean(axis=2, keepdims=True)


scores = api.score(result, my_method(result.image), alignment="scaled")
print(f"my method: CIEDE2000 {scores['ciede2000']:.1f}, LMSE {scores['lmse']:.4f}")

# %% Rank it beside a baseline, and beside doing nothing. More scenes in results/ work alike.
np.save("room_mine.npy", my_method(result.image))
np.save("room_retinex.npy", api.baseline("retinex", result))
methods = {
    "mine": "{scene}_mine.npy",
    "Retinex": "{scene}_retinex.npy",
    "photograph": "results/{scene}/image.exr",
}
print(api.evaluate("results", methods, encoding="linear", report="scores.html"))
