"""From a user's file, frame or graph to a ``Hierarchy``.

To add a format, write a file that defines a ``READER`` (see ``_reading.py``), and list it in ``_parts.READERS``.
"""

from riemhbp.hierarchy.readers._dispatch import read_hierarchy

__all__ = ["read_hierarchy"]
