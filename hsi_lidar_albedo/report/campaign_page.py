"""A campaign's index: every result with its picture and figures, and every failure's cause."""

import os
from collections.abc import Mapping
from urllib.parse import quote

from hsi_lidar_albedo.method.result import Figures
from hsi_lidar_albedo.report.headline import HEADLINE, headline
from hsi_lidar_albedo.report.page import page

MARK = "hsi-albedo-campaign-index"  # tells our index, which every run rewrites, from a user's


def campaign_page(title: str, results: Mapping[str, Figures], failures: Mapping[str, str]) -> str:
    """`results` is by the name of each result's folder, which lies beside the page."""
    rows = [(name, quote(os.fsencode(name)), headline(each)) for name, each in results.items()]
    captions = [words for _, words in HEADLINE.values() if any(words in row[2] for row in rows)]
    return page(
        "campaign.html", title=title, mark=MARK, results=rows, captions=captions, failures=failures
    )
