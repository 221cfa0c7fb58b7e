"""Measures a result, and gives it a worksheet."""

from dataclasses import replace

from ..anatomy.description import Anatomy
from ..anatomy.protocol import protocol_of
from ..confidence.status import status_of
from ..geometry.labels import Labels
from ..image.pyramid import ImagePyramid
from ..image.volume import Volume
from ..measurements.measurement import Measurement, Measurer
from ..measurements.organs import flat_views, new_measurer
from ..measurements.worksheet import Worksheet
from .result import Result


def measurer_for(result: Result, anatomy: Anatomy, scan: Volume | ImagePyramid) -> Measurer | None:
    """None if the anatomy has no measurements, or the result must not be measured."""
    protocol = protocol_of(anatomy)
    if result.refusal or not protocol.measurements:
        return None
    pyramid = scan if isinstance(scan, ImagePyramid) else ImagePyramid.of(scan)
    found = Labels(result.landmarks, result.planes)
    return new_measurer(protocol, pyramid, found, result.field_of_view_mm)


def brought_up_to_date(
    sheet: Worksheet, result: Result, anatomy: Anatomy, volume: Volume
) -> Worksheet:
    """With its corrected views measured again. One that was never measured stays so."""
    is_due = sheet.automatic and sheet.stale
    return sheet.measured(measurer_for(result, anatomy, volume)) if is_due else sheet


def adjusted(result: Result, measurer: Measurer | None) -> Result:
    """With the planes that the measurer places more exactly. The trajectory ends on them."""
    if measurer is None:
        return result
    planes, (*before, last) = measurer.adjusted_planes(), result.trajectory
    return replace(result, planes=result.planes | planes, trajectory=[*before, last | planes])


def measured(result: Result, anatomy: Anatomy, measurer: Measurer | None) -> Result:
    """With its further views, its measurements, and whatever these say against its planes."""
    protocol = protocol_of(anatomy)
    result = replace(result, views=flat_views(protocol, result.labels))
    if measurer is None:
        refused = protocol.measurements.items() if result.refusal else ()
        return replace(
            result, measurements={n: Measurement.missing(d, result.refusal) for n, d in refused}
        )
    findings = measurer.measure(result.labels, protocol.measured_views)
    return replace(
        result,
        measurements={name: findings.measurements[name] for name in protocol.measurements},
        centre_line=findings.centre_line,
        status=status_of(True, findings.reasons) if result.status == "ok" else result.status,
        reasons=[*result.reasons, *(reason.text for reason in findings.reasons)],
        reason_codes=[*result.reason_codes, *(reason.code for reason in findings.reasons)],
    )
