"""From a user's file, frame or graph to a ``Hierarchy``.

``_dispatch`` tells the syntax. Text, workbooks, frames and flat JSON become a ``Table``, and one of the ``layouts``
turns its rows into links. The ``formats`` have a syntax and a meaning of their own. Each returns a ``Reading``.

To add a layout or a format, write a file that defines a ``READER`` (see ``_reading.py``), and list it in
``_parts.READERS``.
"""

from riemhbp.hierarchy.readers._dispatch import read_hierarchy

__all__ = ["read_hierarchy"]
