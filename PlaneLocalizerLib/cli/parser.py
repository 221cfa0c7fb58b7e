"""The command line's grammar."""

import argparse
from pathlib import Path

from ..support.resources import shipped_anatomies
from ..support.version import VERSION
from .options import add_command, add_model_options, add_spacing, count
from .training_parser import add_training_commands


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="planelocalizer",
        description="Finds standard planes in 3D ultrasound, measures them and writes a report. "
        "Research software, not a medical device.",
        epilog="Exit status: 0 done, 2 bad input, 3 anatomy not found, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    anatomies = shipped_anatomies()

    def add(module: str, name: str, summary: str) -> argparse.ArgumentParser:
        return add_command(commands, f"PlaneLocalizerLib.cli.{module}", name, summary)

    demo = add("simulating", "demo", "Simulate a scan, examine it and write its report.")
    demo.add_argument("--anatomy", choices=anatomies, default="fetal-brain")
    demo.add_argument(
        "-o", "--out", type=Path, help="the result folder (planelocalizer-demo/ANATOMY)"
    )
    demo.add_argument("--seed", type=count, help="simulate another scan")

    localize = add("localizing", "localize", "Find and measure the standard planes in volumes.")
    localize.add_argument(
        "volumes", type=Path, nargs="+", metavar="VOLUME", help="a file or a folder"
    )
    add_model_options(localize)
    localize.add_argument("-o", "--out", type=Path, required=True, help="the result folder")
    localize.add_argument(
        "--landmarks", type=Path, metavar="FILE", help="a .mrk.json, .fcsv or .csv file"
    )
    add_spacing(localize)
    localize.add_argument("--frame", type=count, help="the volume of a 4D file, from 0")

    report = add("reporting", "report", "Write a PDF report of each result.")
    _add_document_options(report, "the PDF of one result, or else a folder")

    dicom = add("reporting", "export-dicom", "Write results as DICOM files for an archive.")
    _add_document_options(dicom, "a folder")
    option = dicom.add_mutually_exclusive_group().add_argument
    option(
        "--study",
        type=Path,
        metavar="SOURCE",
        help="join the patient and study of this DICOM scan, which must be the result's own",
    )
    option("--own-studies", action="store_true", help="likewise, for each result of a batch")

    measure = add("measuring", "measure", "Name the plane of 2D head images, and measure them.")
    option = measure.add_argument
    option("images", type=Path, nargs="+", metavar="IMAGE", help="a DICOM, PNG or JPEG file")
    option("--spacing", type=float, metavar="MM", help="the pixel size, where a file states none")
    option("--csv", type=Path, metavar="FILE", help="write a row for each image")

    simulate = add("simulating", "simulate", "Write a dataset of simulated cases.")
    simulate.add_argument("--anatomy", choices=anatomies, required=True)
    simulate.add_argument("-o", "--out", type=Path, required=True)
    simulate.add_argument("-n", "--count", type=count, default=1)
    simulate.add_argument(
        "--seed", type=count, default=0, help="the first case's; the rest count on"
    )
    simulate.add_argument("--spacing", type=float, default=0.5, metavar="MM")
    simulate.add_argument("--label-map", type=Path, metavar="FILE", help="scan this map of tissues")
    simulate.add_argument("--kind", help="only this kind, such as normal or ventriculomegaly")
    simulate.add_argument(
        "--missing",
        type=float,
        default=0.0,
        metavar="FRACTION",
        help="end each sweep before this much of the organ",
    )

    simulate.add_argument(
        "--wild",
        action="store_true",
        help="domain randomization: vary the appearance past what is realistic",
    )

    ratings = add("rating", "ratings", "Sum up the ratings in folders of results, model by model.")
    option = ratings.add_argument
    option("results", type=Path, nargs="+", metavar="FOLDER")
    option("-o", "--csv", type=Path, metavar="FILE", help="write every rating as a row")
    option("--table", dest="table_file", type=Path, metavar="FILE", help="save it, as .txt or .csv")
    option(
        "--patient-folder",
        type=count,
        metavar="N",
        help="a patient's folder is N levels above a volume: 2 in patient/visit/volume.nrrd",
    )

    blind = add("rating", "blind", "Write a package of planes, without names, for outside raters.")
    option = blind.add_argument
    option("results", type=Path, nargs="+", metavar="FOLDER", help="of results; several are mixed")
    option("-o", "--out", type=Path, required=True, help="the package, a new folder")
    option("--key", type=Path, metavar="FILE", help="instead of a file in the first FOLDER")
    option("--corrected", action="store_true", help="mix in the corrected planes")

    unblind = add("rating", "unblind", "Take the ratings of returned packages back in.")
    option = unblind.add_argument
    option("packages", type=Path, nargs="+", metavar="PACKAGE")
    option("--key", type=Path, required=True, help="the key, or the folder of results that has it")

    add_training_commands(commands)
    return parser


def _add_document_options(command: argparse.ArgumentParser, out_help: str) -> None:
    option = command.add_argument
    option("results", type=Path, nargs="+", metavar="RESULT", help="a result folder or a batch")
    option("-o", "--out", type=Path, required=True, help=out_help)
    option("--label", default="", metavar="TEXT", help="the name of the case")
    option("--age", help="the gestational age, such as 22w3d, for centiles")
    option("--paper", type=str.lower, choices=["a4", "letter"], default="a4")
