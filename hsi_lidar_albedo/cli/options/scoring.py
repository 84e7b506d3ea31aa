"""The options of the commands that use results."""

from hsi_lidar_albedo.cli.options import Options
from hsi_lidar_albedo.evaluation import metrics

ENCODING_HELP = f"{', '.join(metrics.ENCODINGS)}, for all but EXR. NAME=ENCODING sets one method's."


def evaluate(takes: Options) -> None:
    takes.path("result", "A result, or a folder of results.")
    albedo = "A method's albedo: a file, a folder of SCENE.* files, or a path with {scene} in it."
    takes.several("predictions PREDICTION", f"{albedo} NAME=PATH names the method.")
    takes.repeated("--encoding", ENCODING_HELP)
    truth = Options(takes.parser.add_argument_group("what to score against"))
    kinds = "The dense albedo (default), the pixels that the LiDAR hit, or a chart's true colours."
    truth.several("--against", kinds, choices=metrics.REFERENCES)
    truth.several("--region", "Default: image, or mask with --mask.", choices=metrics.REGIONS)
    truth.add("--mask", "An image that is white where to score, or one for each scene.")
    truth.add("--judgements", "Add WHDR, from IIW's JSON or NTT-IID's CSV.")
    truth.add("--chart", "'auto', or corners as 'x,y;x,y;x,y;x,y'.", default="")
    truth.add("--chart-edition", "after-2014 or before-2014.", default="")
    output, names = Options(takes.parser.add_argument_group("output")), ("all", *metrics.METRICS)
    output.add("--format", "Default: text.", choices=metrics.TABLE_FORMATS, default="text")
    output.add("--json", "As --format json.", dest="format", action="store_const", const="json")
    columns = f"Columns of text, Markdown and LaTeX: {', '.join(names)}."
    output.add("--metrics METRIC", columns, nargs="+", choices=names, default=metrics.USUAL_METRICS)
    output.switch("--per-scene", "A row for each scene, not means.")
    output.path("--report HTML", "Also write an offline page.")
    output.switch("--replace", "Replace an existing page.")


def judge(takes: Options) -> None:
    takes.path("result", "A result.")
    either = Options(takes.parser.add_mutually_exclusive_group(required=True))
    either.path("--out", "Write objective judgements, as IIW's JSON.")
    either.path("--check FILE", "Check judgements in IIW's JSON or NTT-IID's CSV.")
    takes.add("--points", "Points to place, for about three pairs each.", type=int, default=200)
    takes.add("--seed", "Another seed places other points.", type=int, default=0)
    takes.switch("--json", "Print the check as JSON.")
    takes.switch("--replace", "Replace an existing file.")


def export(takes: Options) -> None:
    takes.path("result", "A result, or a folder of results.")
    layouts = (
        "'lidar' holds a method's inputs: the photograph, LiDAR intensity and depth. 'training' "
        "(default) adds albedo, shading and a mask. 'maw' is Measured Albedo in the Wild's layout."
    )
    takes.add("--layout", layouts, choices=("training", "lidar", "maw"), default="training")
    takes.output("folder", "an earlier export")


def view(takes: Options) -> None:
    takes.path("result", "A result.")
    colours = "albedo", "reflectance", "normals"
    takes.add("--colour", "Default: albedo.", choices=colours, default="albedo")
    takes.path("--screenshot PNG", "Save the first view, and close the window.")
    takes.switch("--replace", "Replace an existing screenshot.")
