"""The experiments' output: one page, and its tables and figures as files for a paper."""

import re
from pathlib import Path

from hsi_lidar_albedo.experiments.published import PUBLISHED_TABLE
from hsi_lidar_albedo.experiments.ratio_plot import ratio_plot
from hsi_lidar_albedo.experiments.study import Study
from hsi_lidar_albedo.formats.atomic import require_only_own, whole_folder
from hsi_lidar_albedo.formats.images import write_exr, write_png
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.report.page import page
from hsi_lidar_albedo.report.tables import display_cells, format_table

PLOTTED = ("photograph", "paper, sparse", "pooled, sparse")
SIMULATED = "This capture is simulated. Its figures say nothing of how a real rig performs."
OWN_FILES = re.compile(
    r"report\.html|image\.(png|exr)|(table1|densification)\.(csv|tex)|figure5\.svg"
    r"|figure[67]_\d\d+_\w*\.png"
)


def require_study_place(folder: Path, replace: bool) -> None:
    """Only earlier experiments are replaced, and only if nothing has been put beside them."""
    is_study, names = (folder / "table1.csv").exists(), [path.name for path in folder.glob("*")]
    require_only_own(
        folder, (n for n in names if not (is_study and OWN_FILES.fullmatch(n))), replace
    )


def write_study(study: Study, folder: Path, simulated: bool, replace: bool = False) -> None:
    require_study_place(folder, replace)
    fills, albedos = study.densification, {"published colours": study.painted, **study.albedos}
    pictures = {
        6: {name: image[study.window] for name, image in albedos.items()},
        7: {"sparse albedo, less the strips": fills.sparse, **fills.filled},
    }
    texts = {"figure5.svg": ratio_plot(study.published, {name: albedos[name] for name in PLOTTED})}
    texts["report.html"] = page(
        "study.html",
        name=study.name,
        simulated=SIMULATED if simulated else "",
        absolute=display_cells(*study.table_1("absolute")),
        scaled=display_cells(*study.table_1("scaled")),
        figure_5=texts["figure5.svg"],
        pictures=pictures,
        left_out=fills.left_out,
        fills=display_cells(fills.rows),
        published=display_cells(PUBLISHED_TABLE),
    )
    for name, rows in {"table1": study.table, "densification": fills.rows}.items():
        texts[f"{name}.csv"] = format_table([{"capture": study.name, **row} for row in rows], "csv")
        texts[f"{name}.tex"] = format_table(rows, "latex")
    with whole_folder(folder, replace) as draft:
        for name, text in texts.items():
            (draft / name).write_text(text, "utf-8")
        write_exr(draft / "image.exr", study.image)
        write_png(draft / "image.png", srgb_bytes(study.image))
        for figure, images in pictures.items():
            for index, (name, image) in enumerate(images.items(), 1):
                words = "_".join(re.findall(r"[a-z0-9]+", name.lower()))[:60]
                write_png(draft / f"figure{figure}_{index:02}_{words}.png", srgb_bytes(image))
