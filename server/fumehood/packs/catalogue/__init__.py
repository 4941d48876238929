"""What an agent can look up on a server: its tools, skills and functions."""

from .catalogue import SANDBOX_SKILLS, Catalogue
from .search import Entry, SearchIndex

__all__ = ["SANDBOX_SKILLS", "Catalogue", "Entry", "SearchIndex"]
