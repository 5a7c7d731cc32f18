"""Judging shapes against good parts, and saying where they differ. docs/anomalies.md tells the methods."""

from tfpcd.anomalies.copies import Copies, group_copies
from tfpcd.anomalies.family import Family
from tfpcd.anomalies.findings import FALSE_ALARMS, Findings, Standard, check_false_alarms
from tfpcd.anomalies.parts import GoodParts

__all__ = ["Findings", "GoodParts", "Standard", "learn"]


def learn(parts: GoodParts, false_alarms: float = FALSE_ALARMS) -> Standard:
    """The standard that the good parts set: a fine one if they are copies, and a coarse one if they vary.

    Args:
        parts: The good parts. Unless they are copies, they must stand alike.
        false_alarms: The share of new good parts that should fail.
    """
    check_false_alarms(false_alarms)
    groups = group_copies(parts)
    return Copies(parts, groups, false_alarms) if groups else Family(parts, false_alarms)
